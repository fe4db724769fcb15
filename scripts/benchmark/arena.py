"""Runs auto and default CatBoost on a folder of tables, and ranks them among published results.

The folder has classes/NAME.train.csv.gz and NAME.test.csv.gz, or the same in values/, each with its
outcome last. Its peers.csv has the columns table, method and error. The error is TabArena's:
1 - AUC for two classes, the log-loss for more, and the RMSE for a number.
"""

import argparse
import json
import time
import timeit
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

import toise

Array = NDArray[Any]

OWN, BASELINE, ANCHOR = "toise", "CatBoost default", "RandomForest default"
ANCHOR_ELO, ELO_PER_DECADE = 1000, 400
ELO_STEPS = 500
TOKEN_WINS = 1e-3  # Keeps the rating of a method that never wins finite.
LEAST_PROBABILITY = 1e-6
DEFAULTS = "defaults"
BATCH_RUNS, ROW_RUNS = 3, 200  # The shortest counts.
JOBS = ("Fit and predict", "Predict", "Predict one row")


@dataclass
class Table:
    name: str
    train: pd.DataFrame
    y: Array
    test: pd.DataFrame
    truth: Array
    classes: int  # 0 for a number.

    def error(self, answers: Array) -> float:
        if self.classes == 0:
            return float(np.sqrt(np.mean((answers - self.truth) ** 2)))
        if self.classes == 2:
            return 1 - float(roc_auc_score(self.truth, answers[:, 1]))
        own = answers[np.arange(len(answers)), self.truth]
        return -float(np.mean(np.log(np.maximum(own, LEAST_PROBABILITY))))

    def answers(self, model: Any, rows: Any) -> Array:
        return model.predict_proba(rows) if self.classes else model.predict(rows)


def read_csv(path: Path) -> pd.DataFrame:
    """Only an empty cell is a gap: "None" and "NA" are categories in some tables."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)


def load(path: Path) -> Table:
    name = path.name.removesuffix(".train.csv.gz")
    train, test = read_csv(path), read_csv(path.with_name(name + ".test.csv.gz"))
    outcomes = pd.concat([train.iloc[:, -1], test.iloc[:, -1]])
    if path.parent.name == "classes":
        y, classes = pd.factorize(outcomes)
    else:
        y, classes = outcomes.astype(str).str.removeprefix("$").to_numpy(float), []
    y, truth = np.split(y, [len(train)])
    return Table(name, train.iloc[:, :-1], y, test.iloc[:, :-1], truth, len(classes))


def find_tables(folder: Path, names: list[str]) -> list[Path]:
    """The training files of the named tables, or of all."""
    paths = sorted(folder.glob("*/*.train.csv.gz"))
    found = {path.name.removesuffix(".train.csv.gz"): path for path in paths}
    if not found:
        raise SystemExit(f"{folder} has no classes/*.train.csv.gz or values/*.train.csv.gz")
    for name in names:
        if name not in found:
            raise SystemExit(f'no table "{name}"; there are {", ".join(found)}')
    return [found[name] for name in names or found]


def measure(table: Table, fit: Callable[[Table], tuple[Any, pd.DataFrame]]) -> tuple[float, Array]:
    """The error, and each job's seconds. `fit` gives a model, and the test rows in its form."""
    start = time.perf_counter()
    model, rows = fit(table)
    answers = table.answers(model, rows)
    seconds = [time.perf_counter() - start]
    for asked, runs in (rows, BATCH_RUNS), (rows[:1], ROW_RUNS):
        job = partial(table.answers, model, asked)
        seconds.append(min(timeit.repeat(job, number=1, repeat=runs)))
    return table.error(answers), np.array(seconds)


def print_row(*cells: str | float) -> None:
    texts = [c if isinstance(c, str) else "" if np.isnan(c) else f"{c:.4g}" for c in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def fit_auto(setting: str, table: Table) -> tuple[Any, pd.DataFrame]:
    name, _, value = setting.partition("=")
    options = {} if setting == DEFAULTS else {name: json.loads(value)}
    estimator = toise.AutoClassifier if table.classes else toise.AutoRegressor
    return estimator(**options).fit(table.train, table.y), table.test


def fit_catboost(table: Table) -> tuple[Any, pd.DataFrame]:
    import catboost

    categories = list(table.train.select_dtypes(exclude=["number", "bool"]))
    train, test = (
        rows.assign(**{name: rows[name].astype(object).fillna("") for name in categories})
        for rows in (table.train, table.test)
    )
    estimator = catboost.CatBoostClassifier if table.classes else catboost.CatBoostRegressor
    model = estimator(cat_features=categories, verbose=0, allow_writing_files=False)
    return model.fit(train, table.y), test


def elo(errors: pd.DataFrame) -> pd.Series:
    """Fits Bradley and Terry's model by Zermelo's iteration. Each table is a game between every
    two methods, which the lower error wins."""
    wins = sum((1 + np.sign(row - row[:, None])) / 2 for row in errors.to_numpy())
    np.fill_diagonal(wins, 0)
    games, won = wins + wins.T, wins.sum(axis=1) + TOKEN_WINS
    strengths = np.ones(len(wins))
    for _ in range(ELO_STEPS):
        strengths = won / (games / np.add.outer(strengths, strengths)).sum(axis=1)
    ratings = pd.Series(ELO_PER_DECADE * np.log10(strengths), index=errors.columns)
    return ratings + ANCHOR_ELO - ratings[ANCHOR]


def print_ranking(published: pd.DataFrame, own: pd.Series) -> None:
    """As on TabArena, a method without a result on a table gets that of the default forest."""
    errors = published.loc[own.index]
    errors = errors.mask(errors.isna(), errors[ANCHOR], axis=0).assign(**{OWN: own})
    shares = errors.div(errors[BASELINE], axis=0)
    print_header("Rank", "Method", "Elo", "Error, as a share of default CatBoost's", "At worst")
    for rank, (method, rating) in enumerate(elo(errors).sort_values(ascending=False).items(), 1):
        share = shares[method]
        name = f"**{method}**" if method == OWN else method
        print_row(rank, name, round(rating), f"{geometric_mean(share):.3f}", f"{share.max():.2f}")


def print_speeds(speeds: pd.DataFrame) -> None:
    """`speeds` has a row for each table and a column for each job."""
    title = f"Speed in units of CatBoost's, on {len(speeds)} tables"
    print_header(title, "Geometric mean", "Least", "Most")
    for job in JOBS:
        print_row(job, geometric_mean(speeds[job]), speeds[job].min(), speeds[job].max())


def read_published(folder: Path) -> pd.DataFrame:
    """A row for each table and a column for each method. It is empty without a peers.csv."""
    if not (folder / "peers.csv").exists():
        return pd.DataFrame()
    return pd.read_csv(folder / "peers.csv").pivot(index="table", columns="method", values="error")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench arena", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", help="the tables to run; by default all")
    parser.add_argument(
        "--setting",
        action="append",
        help=f"{DEFAULTS}, or an option of auto such as effort=0.1 or keep_rows=false; "
        "several are timed against one run of CatBoost",
    )
    parser.add_argument("--no-catboost", action="store_true", help="do not time CatBoost")
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = parse_arguments()
    settings = arguments.setting or [DEFAULTS]
    paths = find_tables(arguments.folder, arguments.tables)
    published = read_published(arguments.folder)
    ranked = published.reindex(columns=[BASELINE, ANCHOR]).dropna()
    if not arguments.no_catboost:
        import catboost  # noqa: F401 (so that its time has no import)

    errors: dict[str, dict[str, float]] = {setting: {} for setting in settings}
    speeds: dict[str, list[Array]] = {setting: [] for setting in settings}
    print_header(
        "Table", "Setting", "Error", "Share of published CatBoost's", "CatBoost's error",
        *(f"{job}: {what}" for job in JOBS for what in ("seconds", "speed ratio")),
    )  # fmt: skip
    for table in map(load, paths):
        # With more classes and many categories, CatBoost can take twenty minutes.
        has_peer = table.classes <= 2 and not arguments.no_catboost
        peer_error, peer_seconds = measure(table, fit_catboost) if has_peer else (np.nan, np.nan)
        for setting in settings:
            error, seconds = measure(table, partial(fit_auto, setting))
            share, speed = error / ranked[BASELINE].get(table.name, np.nan), peer_seconds / seconds
            if table.name in ranked.index:
                errors[setting][table.name] = error
            if has_peer:
                speeds[setting].append(speed)
            times = np.column_stack([seconds, speed]).flat
            print_row(table.name, setting, error, share, peer_error, *times)
    for setting in settings:
        print(f"\nWith {setting}:")
        if errors[setting]:
            print_ranking(published, pd.Series(errors[setting]))
        if speeds[setting]:
            print_speeds(pd.DataFrame(speeds[setting], columns=JOBS))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
