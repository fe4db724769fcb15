"""Times the fastest peer on a workload.

peers.py DIR             writes the workloads' inputs to DIR, as .npz files with arrays x and y
peers.py DIR WORKLOAD    prints the peer's name, seconds, peak bytes and quality, between commas
"""

import gzip
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import reference as r
from scipy.spatial.distance import cdist, pdist

FASHION = Path("/usr/share/datasets/fashion-mnist")
folder = Path(sys.argv[1])


def prepare():
    def read(name, header):
        return np.frombuffer(gzip.open(FASHION / f"{name}-ubyte.gz").read(), "u1", offset=header)

    def fashion(part):
        return read(f"{part}-images-idx3", 16).reshape(-1, 784) / 255, read(
            f"{part}-labels-idx1", 8
        ).astype(int)

    train, test = fashion("train"), fashion("t10k")
    axes = np.linalg.eigh(np.cov(train[0].T))[1][:, ::-1]
    x, y = r.load("letter")
    x = r.scale(x, y, 3)(x)
    sets = {
        "fashion": train,
        "fashion-test": test,
        "letter-5k": (x[:5000], y[:5000]),
        "letter-10k": (x[:10000], y[:10000]),
        "letter-test": (x[-4000:], y[-4000:]),
    }
    for d in (10, 50):
        sets[f"fashion{d}"], sets[f"fashion{d}-test"] = (
            (rows @ axes[:, :d], labels) for rows, labels in (train, test)
        )
    sets["wine"] = r.load("wine")
    folder.mkdir(parents=True, exist_ok=True)
    for name, (x, y) in sets.items():
        np.savez(folder / name, x=x, y=y)


def load(name):
    arrays = np.load(folder / f"{name}.npz")
    return arrays["x"], arrays["y"]


def fastest(job):
    """The shortest of up to 20 runs, starting no new one after 3 seconds."""
    times = []
    while len(times) < 20 and sum(times) < 3:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def accuracy(embed, train, test, k):
    from sklearn.neighbors import KNeighborsClassifier

    (x, y), (q, t) = load(train), load(test)
    return KNeighborsClassifier(k).fit(embed(x), y).score(embed(q), t)


def rgml(name, pairs):
    x, y = load(name)
    rng = np.random.default_rng(0)
    return (
        "NumPy reference",
        fastest(lambda: r.rgml(x, y, pairs=pairs, tolerance=1e-4, rng=rng))[0],
        "",
    )


def rml_linear():
    from sklearn.linear_model import Ridge

    x, y = load("fashion")
    return "scikit-learn Ridge", fastest(lambda: Ridge(1.0).fit(x, r.class_points(x, y)))[0], ""


def rml_kernel():
    from sklearn.kernel_ridge import KernelRidge

    x, y = load("letter-10k")
    ridge = KernelRidge(alpha=0.01, kernel="rbf", gamma=1 / (2 * 1.3**2))
    return "scikit-learn KernelRidge", fastest(lambda: ridge.fit(x, r.class_points(x, y)))[0], ""


def rml_nystroem():
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    x, y = load("fashion")
    features = Nystroem(
        gamma=1 / (2 * pdist(x[:2000]).mean() ** 2), n_components=5000, random_state=0
    )
    seconds, model = fastest(
        lambda: make_pipeline(features, Ridge(0.01, fit_intercept=False)).fit(
            x, r.class_points(x, y)
        )
    )
    return "scikit-learn Nystroem", seconds, accuracy(model.predict, "fashion", "fashion-test", 5)


def transport():
    import ot

    x, y = load("letter-5k")
    rows, columns = np.full(5000, 1 / 5000), np.full(500, 1 / 500)
    seconds, plan = fastest(
        lambda: ot.da.sinkhorn_lpl1_mm(rows, y, columns, cdist(x, x[:500]), 2.0, eta=10.0)
    )
    return "POT", seconds, np.abs(plan.sum(0) - columns).sum() + np.abs(plan.sum(1) - rows).sum()


def knn(name):
    import faiss
    from sklearn.neighbors import KNeighborsClassifier

    (x, y), (q, _) = load(name), load(f"{name}-test")
    jobs = {
        "faiss": lambda: faiss.knn(q.astype("f4"), x.astype("f4"), 5),
        "scikit-learn": lambda: KNeighborsClassifier(5, n_jobs=-1).fit(x, y).predict(q),
    }
    seconds, peer = min((fastest(job)[0], peer) for peer, job in jobs.items())
    return peer, seconds, ""


def nca():
    from sklearn.neighbors import NeighborhoodComponentsAnalysis

    seconds, model = fastest(
        lambda: NeighborhoodComponentsAnalysis(init="identity", max_iter=50).fit(*load("letter-5k"))
    )
    return "scikit-learn", seconds, accuracy(model.transform, "letter-5k", "letter-test", 3)


def lmnn():
    x, y = load("letter-5k")
    np.savetxt(folder / "x.csv", x, delimiter=",")
    np.savetxt(folder / "y.csv", y, fmt="%d")
    command = [
        Path(sys.executable).with_name("mlpack_lmnn"),
        *"-i x.csv -l y.csv -k 3 -O lbfgs -n 200 -o l.csv".split(),
    ]
    seconds, _ = fastest(
        lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)
    )
    return (
        "mlpack",
        seconds,
        accuracy(
            r.linear(np.loadtxt(folder / "l.csv", delimiter=",")), "letter-5k", "letter-test", 3
        ),
    )


WORKLOADS = {
    "rgml-wine": lambda: rgml("wine", 450),
    "rgml-letter": lambda: rgml("letter-10k", 48750),
    "rgml-fashion": lambda: rgml("fashion50", 300000),
    "rml-linear": rml_linear,
    "rml-kernel": rml_kernel,
    "rml-nystroem": rml_nystroem,
    "transport": transport,
    "knn-10": lambda: knn("fashion10"),
    "knn-50": lambda: knn("fashion50"),
    "knn-784": lambda: knn("fashion"),
    "nca": nca,
    "lmnn": lmnn,
}

warnings.simplefilter("ignore")
if len(sys.argv) == 2:
    prepare()
else:
    peer, seconds, quality = WORKLOADS[sys.argv[2]]()
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(peer, seconds, 1024 * peak, quality, sep=",")
