"""The NumPy, PyTorch and faiss side of the suite `vectors`.

vectors.py INPUTS prepare FOLDER   writes the Banking77 jobs, from FOLDER/banking77_{train,test}.npz
vectors.py INPUTS large            writes a million float32 rows, and a sparse LIBSVM file
vectors.py INPUTS judge JOB FILE   prints recall@1 and MAP@10 of an exported map
vectors.py INPUTS faiss FILE ROWS  prints the share of the neighbours in ROWS that faiss finds too
vectors.py INPUTS watch COMMAND    prints its seconds, and its peak bytes beside mapped files
vectors.py INPUTS contrastive      times in PyTorch the steps that toise's contrastive takes
vectors.py INPUTS auto-vectors     times logistic regression on Banking77
"""

import re
import resource
import subprocess
import sys
import time
import timeit
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Labels = NDArray[np.int64]
RETRIEVED = 10


def prepare(inputs: Path, folder: Path) -> None:
    """For each job: the rows to learn from, the gallery and the queries."""
    train, test = (np.load(folder / f"banking77_{side}.npz") for side in ("train", "test"))
    classes, y = np.unique(train["y"], return_inverse=True)
    x, queries = train["x"].astype("f"), test["x"].astype("f")
    labels = np.searchsorted(classes, test["y"])
    few = np.array([np.count_nonzero(y[:i] == y[i]) < 10 for i in range(len(y))])
    seen, asked = y % 2 == 0, labels % 2 == 1
    jobs = {
        "all": ((x, y), (x, y), (queries, labels)),
        "ten": ((x[few], y[few]), (x[few], y[few]), (queries, labels)),
        "unseen": ((x[seen], y[seen]), (x[~seen], y[~seen]), (queries[asked], labels[asked])),
    }
    for job, sides in jobs.items():
        for side, (rows, names) in zip(("train", "gallery", "queries"), sides):
            np.savez(inputs / f"banking-{job}-{side}.npz", x=rows, y=names)


def write_large(inputs: Path) -> None:
    """Noise around a centre for each of 100 classes; and word counts around 50 topics."""
    random = np.random.default_rng(0)
    y = random.integers(100, size=1_000_000)
    centers = random.standard_normal((100, 768), dtype=np.float32) / 4
    x = np.lib.format.open_memmap(inputs / "million.npy", "w+", np.float32, (len(y), 768))
    for first in range(0, len(y), 10_000):
        block = slice(first, first + 10_000)
        x[block] = centers[y[block]] + random.standard_normal((10_000, 768), dtype=np.float32)
    x.flush()
    np.save(inputs / "million-labels.npy", y)
    topics = random.integers(50_000, size=(50, 1000))
    with open(inputs / "sparse.libsvm", "w") as file:
        for topic in random.integers(50, size=20_000):
            common = np.exp(random.uniform(0, np.log(50_000), 100)).astype(int) - 1
            words = np.unique(np.concatenate([common, random.choice(topics[topic], 8), [49_999]]))
            print(topic, *(f"{word + 1}:1" for word in words), file=file)


def retrieval(gallery: Rows, y: Labels, queries: Rows, labels: Labels) -> tuple[float, float]:
    """Every class has ten rows or more in the gallery, so average precision is divided by 10."""
    distances = (gallery**2).sum(1) - 2 * queries @ gallery.T
    hits = y[distances.argsort(1)[:, :RETRIEVED]] == labels[:, None]
    precisions = hits * hits.cumsum(1) / np.arange(1, RETRIEVED + 1)
    return 100 * float(hits[:, 0].mean()), 100 * float(precisions.mean())


def embed(inputs: Path, job: str, side: str, saved: Mapping[str, Any]) -> tuple[Rows, Labels]:
    rows = np.load(inputs / f"banking-{job}-{side}.npz")
    z = rows["x"] @ saved["L"] + saved["b"]
    if saved["normalize"]:
        z /= np.linalg.norm(z, axis=1, keepdims=True)
    return z.astype("f"), rows["y"]


def judge(inputs: Path, job: str, saved: Mapping[str, Any]) -> tuple[float, float]:
    return retrieval(*embed(inputs, job, "gallery", saved), *embed(inputs, job, "queries", saved))


def agreement(inputs: Path, saved: Mapping[str, Any], neighbors: Labels) -> float:
    import faiss

    index = faiss.IndexFlatL2(saved["L"].shape[1])
    index.add(embed(inputs, "all", "gallery", saved)[0])
    found = index.search(embed(inputs, "all", "queries", saved)[0], neighbors.shape[1])[1]
    return float((found[:, :, None] == neighbors[:, None] - 1).any(1).mean())


def fit_in_torch(rows: Rows, labels: Labels, steps: int = 150) -> Rows:
    import torch

    x, y = torch.from_numpy(rows - rows.mean(0)), torch.from_numpy(labels)
    start = torch.eye(x.shape[1])
    components = start.clone().requires_grad_()
    adam = torch.optim.Adam([components], 5e-3, betas=(0.9, 0.99), fused=True)
    itself = torch.eye(1024, dtype=torch.bool)
    for step in range(1, steps + 1):
        adam.param_groups[0]["lr"] = 5e-3 * min(1, 2 * (1 - step / (steps + 1)))
        batch = torch.randperm(len(x))[:1024]
        unit = torch.nn.functional.normalize(x[batch] @ components)
        same = (y[batch, None] == y[batch]) & ~itself
        shares = ((unit / 0.1) @ unit.T).masked_fill_(itself, -1e4).softmax(1)
        loss = -((shares * same).sum(1)[same.any(1)]).log().sum() / len(batch)
        adam.zero_grad()
        (loss + 0.01 * (components - start).square().sum() / 2).backward()
        adam.step()
    result: Rows = components.detach().numpy()
    return result


def print_figures(who: str, seconds: float, quality: float) -> None:
    """The line that peers.py prints."""
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(who, seconds, peak, quality, sep=",")


def time_logistic(inputs: Path) -> None:
    """Unit vectors need a weak penalty: with the default C it is quicker, and far less accurate."""
    from sklearn.linear_model import LogisticRegression

    train, test = (np.load(inputs / f"banking-all-{side}.npz") for side in ("train", "queries"))
    model = LogisticRegression(C=30, max_iter=1000)
    seconds = min(timeit.repeat(partial(model.fit, train["x"], train["y"]), number=1, repeat=3))
    print_figures("scikit-learn LogisticRegression", seconds, model.score(test["x"], test["y"]))


def time_torch(inputs: Path) -> None:
    train = np.load(inputs / "banking-all-train.npz")
    x, y = train["x"], train["y"]
    fit_in_torch(x, y, steps=3)
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        components = fit_in_torch(x, y)
        seconds.append(time.perf_counter() - start)
    quality = judge(
        inputs, "all", {"L": components, "b": -x.mean(0) @ components, "normalize": True}
    )[1]
    print_figures("PyTorch", min(seconds), quality)


def watch(command: tuple[str, ...]) -> None:
    """The kernel keeps no peak of anonymous memory, so it is sampled."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(1024 * int(k) for k in re.findall(r"RssAnon:\s*(\d+)", status))])
            time.sleep(0.01)
    if process.returncode != 0:
        sys.exit(process.returncode)
    print(time.perf_counter() - start, peak)


def main(inputs: Path, command: str, *words: str) -> None:
    if command == "prepare":
        prepare(inputs, Path(words[0]))
    elif command == "large":
        write_large(inputs)
    elif command == "watch":
        watch(words)
    elif command == "judge":
        print(*judge(inputs, words[0], np.load(words[1])))
    elif command == "faiss":
        print(agreement(inputs, np.load(words[0]), np.load(words[1])))
    elif command == "auto-vectors":
        time_logistic(inputs)
    else:
        time_torch(inputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
