"""Compares toise with pyRiemann on 1,000 covariance matrices of order 22, in four classes.

It prints two tables: CPU times on one thread, and the largest differences in the results.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pyriemann.classification import MDM, KNearestNeighbor
from pyriemann.tangentspace import TangentSpace
from threadpoolctl import threadpool_limits

import toise

COUNT, ORDER, CLASSES, SAMPLES, K = 1000, 22, 4, 100, 5
SEARCHED = 50  # Queries for k-NN, which takes pyRiemann long.


def covariances(seed: int) -> tuple[Any, Any]:
    """Covariances of mixed sources, whose strengths depend on the class and on the trial."""
    shared, own = np.random.default_rng(0), np.random.default_rng(seed)
    mixing = shared.standard_normal((ORDER, ORDER))
    labels = np.arange(COUNT) % CLASSES
    strengths = 0.1 * shared.standard_normal((CLASSES, ORDER, 1))[labels]
    strengths += 0.2 * own.standard_normal((COUNT, ORDER, 1))
    signals = mixing @ (np.exp(strengths) * own.standard_normal((COUNT, ORDER, SAMPLES)))
    return signals @ signals.transpose(0, 2, 1) / SAMPLES, labels


def seconds(job: Callable[[], Any], repeats: int) -> float:
    """The shortest of a few runs, in CPU time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def print_times(x: Any, y: Any, queries: Any) -> None:
    jobs = {
        "Nearest mean: fit, and predict 1,000": (
            lambda model: model.fit(x, y).predict(queries),
            toise.CentroidClassifier(manifold="spd"),
            MDM(),
        ),
        f"5 nearest rows: fit, and predict {SEARCHED}": (
            lambda model: model.fit(x, y).predict(queries[:SEARCHED]),
            toise.KNNClassifier(manifold="spd", k=K),
            KNearestNeighbor(K),
        ),
        "Tangent space: fit, and map 1,000": (
            lambda model: model.fit(x).transform(queries),
            toise.Tangent(),
            TangentSpace(),
        ),
    }
    print("| 1,000 matrices of order 22 | Seconds | pyRiemann's | Ratio |\n|---|---|---|---|")
    for name, (job, ours, theirs) in jobs.items():
        own, peer = seconds(lambda: job(ours), 3), seconds(lambda: job(theirs), 2)  # noqa: B023
        print(f"| {name} | {own:.3g} | {peer:.3g} | {peer / own:.1f} |")


def differences(x: Any, y: Any, queries: Any) -> list[float]:
    ours, theirs = toise.CentroidClassifier(manifold="spd").fit(x, y), MDM().fit(x, y)
    means = np.reshape(ours.report_["centers"], theirs.covmeans_.shape)
    distances = ours.kneighbors(queries, CLASSES)[0]
    vectors = toise.Tangent().fit(x).transform(queries)
    return [
        np.abs(means - theirs.covmeans_).max() / np.abs(means).max(),
        np.abs(distances - np.sort(theirs.transform(queries))).max(),
        np.abs(vectors - TangentSpace().fit(x).transform(queries)).max(),
        np.sum(ours.predict(queries) != theirs.predict(queries)),
    ]


def main() -> None:
    toise.configure(threads=1)
    (x, y), (queries, _) = covariances(1), covariances(2)
    print_times(x, y, queries)
    print("\n| Units | Class means, relative | Distances | Tangent vectors | Other predictions |")
    print("|---|---|---|---|---|")
    for unit in (1, 1e-12):
        found = differences(unit * x, y, unit * queries)
        print(f"| {unit:g} | " + " | ".join(f"{value:.2g}" for value in found) + " |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
