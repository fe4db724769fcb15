"""Measures how often novelty is above 0.99, for ordinary rows and for spoiled ones.

The folder of tables is as arena.py describes it. With --vectors, a third of the classes are held
out, and novelty must tell their test rows from the others. Those files have the arrays x and y.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from arena import Table, find_tables, load, print_header, print_row
from sklearn.metrics import roc_auc_score

import toise

LEVEL = 0.99
FAR_WIDTHS = 3  # A spoiled value misses its column's range by this many times the range's width.
SPOILED_ROWS = 20  # For each column and side.


def measure(table: Table) -> list[float]:
    """Novelty does not depend on the learner, so a quick one serves."""
    model = toise.Learner("boost{ trees = 1 }").fit(table.train, table.y)
    start = time.process_time()
    ordinary = model.novelty(table.test)
    seconds = time.process_time() - start
    rows = table.test.head(SPOILED_ROWS)
    spoiled = []
    for name, column in table.train.select_dtypes("number").items():
        reach = FAR_WIDTHS * (column.max() - column.min())
        for value in (column.min() - reach, column.max() + reach) if reach > 0 else ():
            spoiled.append(rows.assign(**{str(name): value}))
    far = model.novelty(pd.concat(spoiled)) if spoiled else np.ones(1)
    gaps = model.novelty(rows.mask(np.ones(rows.shape, bool)))
    shares = [100 * float(np.mean(novelty > LEVEL)) for novelty in (ordinary, far, gaps)]
    return [*shares, 1e6 * seconds / len(ordinary)]


def compare_on_vectors(train_path: Path, test_path: Path) -> None:
    train, test = np.load(train_path), np.load(test_path)
    x, queries = (rows["x"].astype(float) for rows in (train, test))
    x, queries = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (x, queries))
    classes = np.unique(train["y"])
    print_header("Classes held out", "AUC of novelty", "AUC of the nearest cosine")
    for third in range(3):
        known = ~np.isin(train["y"], classes[third::3])
        is_new = np.isin(test["y"], classes[third::3])
        novelty = toise.Learner("knn").fit(x[known], train["y"][known]).novelty(queries)
        cosine = (queries @ x[known].T).max(axis=1)
        print_row(third + 1, roc_auc_score(is_new, novelty), roc_auc_score(is_new, -cosine))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench novelty", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--vectors", type=Path, nargs=2, metavar=("TRAIN.npz", "TEST.npz"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.folder:
        print_header("Table", "Ordinary, %", "One far value, %", "All gaps, %", "Microseconds")
        results = []
        for table in map(load, find_tables(arguments.folder, arguments.tables)):
            results.append(measure(table))
            print_row(table.name, *results[-1])
        print_row("Mean", *np.mean(results, axis=0))
    if arguments.vectors:
        compare_on_vectors(*arguments.vectors)


if __name__ == "__main__":
    main()
