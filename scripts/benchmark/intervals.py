"""Measures how often auto's intervals hold the target, on the tables of numbers in an arena folder.

The interval score (Gneiting and Raftery, 2007) adds a penalty for each miss to the width. It is
given as a share of the score of the one width around the same predictions that suits the test rows
best.
"""

import argparse
from pathlib import Path

import numpy as np
from arena import Array, find_tables, load, print_header, print_row

import toise

LEVELS = 0.5, 0.9, 0.99


def interval_score(lower: Array, upper: Array, truth: Array, level: float) -> float:
    miss = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
    return float(np.mean(upper - lower + 2 / (1 - level) * miss))


def judge(bounds: Array, predictions: Array, truth: Array, level: float) -> list[float]:
    """The coverage in per cent, and the share of the constant width's score."""
    lower, upper = bounds.T
    reach = np.quantile(np.abs(truth - predictions), level)
    constant = interval_score(predictions - reach, predictions + reach, truth, level)
    coverage = 100 * float(np.mean((lower <= truth) & (truth <= upper)))
    return [coverage, interval_score(lower, upper, truth, level) / constant]


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench intervals", description=__doc__)
    parser.add_argument("folder", type=Path, help="as for arena.py")
    parser.add_argument("tables", nargs="*", help="by default all the tables of numbers")
    parser.add_argument("--effort", type=float, default=1)
    options = parser.parse_args()
    print_header("Table", *(f"{name} at {x}" for x in LEVELS for name in ("Coverage", "Score")))
    results = []
    for path in find_tables(options.folder, options.tables):
        if path.parent.name != "values":
            continue
        table = load(path)
        model = toise.AutoRegressor(effort=options.effort).fit(table.train, table.y)
        predictions = model.predict(table.test)
        figures = []
        for level in LEVELS:
            bounds = model.predict_interval(table.test, level)
            figures += judge(bounds, predictions, table.truth, level)
        print_row(table.name, *figures)
        results.append(figures)
    print_row("Mean", *np.mean(results, axis=0))


if __name__ == "__main__":
    main()
