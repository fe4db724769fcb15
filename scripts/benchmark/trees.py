"""Times boost against LightGBM and forest against ExtraTrees, with the same settings.

The folder and the error are those of arena.py. All get the same numbers, with an indicator for each
category, and no gaps. A time covers the fit, its left-out predictions, and the test rows.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import arena
import lightgbm
import numpy as np
import pandas as pd
from arena import Array, Table
from sklearn import ensemble, model_selection

import toise

# Of 700, 6,700 and 36,000 rows.
USUAL_TABLES = ["concrete_compressive_strength", "bank_customer_churn", "diamonds"]
MOST_LEVELS = 40

FOLDS, ROUNDS, RATE, LEAVES, BINS, PATIENCE = 5, 1500, 0.05, 16, 255, 40
IN_BOOST = {"column_share": 0.4, "row_share": 0.6, "ridge": 3, "cuts": BINS}
IN_LIGHTGBM = {
    "feature_fraction_bynode": 0.4,
    "bagging_fraction": 0.6,
    "bagging_freq": 1,
    "lambda_l2": 3,
    "min_data_in_leaf": 3,
}
FOREST_TREES, COLUMN_SHARE = 200, 0.5


def as_numbers(table: Table) -> Table:
    rows = pd.concat([table.train, table.test])
    large = [c for c in rows.select_dtypes(exclude="number") if rows[c].nunique() > MOST_LEVELS]
    rows = pd.get_dummies(rows.drop(columns=large)).astype(float)
    x = np.ascontiguousarray(rows.fillna(rows.median()).fillna(0))
    return replace(table, train=x[: len(table.y)], test=x[len(table.y) :])


def run_boost(table: Table) -> Array:
    estimator = toise.BoostClassifier if table.classes else toise.BoostRegressor
    model = estimator(folds=FOLDS, trees=ROUNDS, rate=RATE, leaves=LEAVES, bins=BINS, **IN_BOOST)
    return table.answers(model.fit(table.train, table.y), table.test)


def run_lightgbm(table: Table) -> Array:
    """As in boost, the fold models stop together, and their mean predicts."""
    settings = {"learning_rate": RATE, "num_leaves": LEAVES, "max_bin": BINS, "verbose": -1}
    if table.classes > 2:
        task = {"objective": "multiclass", "num_class": table.classes}
    else:
        task = {"objective": "binary" if table.classes else "l2"}
    splitter = model_selection.StratifiedKFold if table.classes else model_selection.KFold
    models = lightgbm.cv(
        settings | task | IN_LIGHTGBM,
        lightgbm.Dataset(table.train, table.y),
        ROUNDS,
        folds=splitter(FOLDS, shuffle=True, random_state=0),
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        return_cvbooster=True,
    )["cvbooster"]
    mean = np.mean(models.predict(table.test, num_iteration=models.best_iteration), axis=0)
    return np.column_stack([1 - mean, mean]) if table.classes == 2 else mean


def run_forest(table: Table) -> Array:
    estimator = toise.ForestClassifier if table.classes else toise.ForestRegressor
    model = estimator(trees=FOREST_TREES, column_share=COLUMN_SHARE, leaf_rows=1)
    return table.answers(model.fit(table.train, table.y), table.test)


def run_extra_trees(table: Table) -> Array:
    estimator = ensemble.ExtraTreesClassifier if table.classes else ensemble.ExtraTreesRegressor
    model = estimator(
        FOREST_TREES, max_features=COLUMN_SHARE, bootstrap=True, oob_score=True, n_jobs=-1
    ).set_params(random_state=0)
    return table.answers(model.fit(table.train, table.y), table.test)


# Each learner, its peer, and the ratio of their times that it should reach.
CONTESTS = [
    ("boost", run_boost, "LightGBM", run_lightgbm, 1.5),
    ("forest", run_forest, "ExtraTrees", run_extra_trees, 4),
]


def measure(table: Table, job: Callable[[Table], Array]) -> tuple[float, float]:
    """The error, and the seconds to fit and to predict."""
    start = time.perf_counter()
    answers = job(table)
    seconds = time.perf_counter() - start
    return table.error(answers), seconds


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench trees", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", default=USUAL_TABLES, help="by default %(default)s")
    arguments = parser.parse_args()
    paths = arena.find_tables(arguments.folder, arguments.tables)
    tables = [as_numbers(arena.load(path)) for path in paths]
    for name, own, peer_name, peer, target in CONTESTS:
        arena.print_header(
            "Table", "Rows by columns", f"Seconds of {name}", f"Of {peer_name}", "Ratio", "Target",
            f"Error of {name}", f"Of {peer_name}",
        )  # fmt: skip
        for table in tables:
            error, seconds = measure(table, own)
            peer_error, peer_seconds = measure(table, peer)
            ratio, shape = peer_seconds / seconds, "{:,} by {}".format(*table.train.shape)
            verdict = f"{target}, missed" if ratio < target else target
            arena.print_row(
                table.name, shape, seconds, peer_seconds, ratio, verdict, error, peer_error
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
