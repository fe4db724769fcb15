"""Plants wrong labels, and has cleanlab look for them.

    audit_peers.py INPUTS FOLDER

FOLDER has the tables and vectors that docs/audit.md lists. For each case this writes into
INPUTS/audit the data with their wrong labels, and NAME.txt with cleanlab's F1, average precision
and seconds, and then the wrong rows, from 1. Cases that are there already are kept.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from arena import read_csv
from cleanlab.filter import find_label_issues
from numpy.typing import NDArray
from sklearn import linear_model, metrics, model_selection

Array = NDArray[Any]
Case = Callable[[Path], str]


def cleanlab(model: Any, x: Any, y: Array) -> tuple[Array, Array, float]:
    """The flags, a score that ranks the rows, and the seconds."""
    start = time.perf_counter()
    folds = model_selection.KFold(5)
    p = model_selection.cross_val_predict(model, x, y, cv=folds, method="predict_proba")
    flags = find_label_issues(y, p, n_jobs=1)
    return flags, -p[np.arange(len(y)), y], time.perf_counter() - start


def logistic() -> Any:
    return linear_model.LogisticRegression(max_iter=200)


def trees(frame: pd.DataFrame, y: Array) -> tuple[Array, Array, float]:
    """LightGBM wants plain column names, and words as categories."""
    x = frame.set_axis([f"c{i}" for i in range(frame.shape[1])], axis=1)
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number").columns, "category"))
    model = lightgbm.LGBMClassifier(learning_rate=0.05, num_leaves=12, verbose=-1)
    return cleanlab(model, x, y)


def describe(wrong: Array, flags: Array, score: Array, seconds: float) -> str:
    figures = metrics.f1_score(wrong, flags), metrics.average_precision_score(wrong, score), seconds
    return " ".join(map(str, [*figures, *(np.flatnonzero(wrong) + 1)]))


def table(path: Path, stem: Path) -> str:
    """Of the first 2,000 rows, every tenth goes to the next class in order of first appearance."""
    frame = read_csv(path).iloc[:2000]
    y, names = pd.factorize(frame.iloc[:, -1])
    wrong = np.arange(1, len(y) + 1) % 10 == 0
    y = np.where(wrong, (y + 1) % len(names), y)
    x = frame.iloc[:, :-1]
    x.assign(planted_label=names[y]).to_csv(stem.with_suffix(".csv"), index=False)
    return describe(wrong, *trees(x, np.unique(y, return_inverse=True)[1]))


def vectors(path: Path, count: int, stem: Path) -> str:
    """A tenth of the labels go to the class with the nearest mean."""
    arrays = np.load(path)
    x = arrays["x"][:count].astype(np.float32)
    y = np.unique(arrays["y"][:count], return_inverse=True)[1]
    means = np.array([x[y == k].mean(0) for k in range(y.max() + 1)])
    nearest = ((means[:, None] - means) ** 2).sum(2).argsort(1)[:, 1]
    wrong = np.random.default_rng(0).permutation(len(y)) < len(y) // 10
    y = np.where(wrong, nearest[y], y)
    np.savez(stem, x=x, y=y)
    # Which of the two is better differs from set to set, so cleanlab gets both tries.
    tries = [cleanlab(logistic(), rows, y) for rows in (x, (x - x.mean(0)) / (x.std(0) + 1e-9))]
    for name, result in zip(("as given", "standardised"), tries, strict=True):
        print(stem.name, name, *describe(wrong, *result).split()[:3], file=sys.stderr)
    return describe(wrong, *max(tries, key=lambda result: metrics.f1_score(wrong, result[0])))


def rare_class(path: Path, _: Path) -> str:
    """No label is changed. The rare class's size, and how many of it each peer flags."""
    frame = read_csv(path)
    x, y = frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1])[0]
    rare = y == np.bincount(y).argmin()
    tries = trees(x, y), cleanlab(logistic(), (x - x.mean()) / x.std(), y)
    return " ".join(map(str, [rare.sum(), *(flags[rare].sum() for flags, *_ in tries)]))


def cases(inputs: Path, folder: Path) -> Iterator[tuple[str, Case]]:
    yield "mammography", partial(rare_class, folder / "large/classes/mammography.csv.gz")
    yield "banking77", partial(vectors, folder / "vectors/banking77_train.npz", 10003)
    yield "fashion-10k", partial(vectors, inputs / "fashion.npz", 10000)
    for path in sorted(folder.glob("tables/classes/*.csv.gz")):
        yield "table-" + path.name.split(".")[0], partial(table, path)


def main(inputs: Path, folder: Path) -> None:
    warnings.simplefilter("ignore")
    (inputs / "audit").mkdir(exist_ok=True)
    for name, case in cases(inputs, folder):
        result = inputs / "audit" / f"{name}.txt"
        if not result.exists():
            result.write_text(case(result.with_suffix("")))
        print(name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
