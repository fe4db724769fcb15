"""door.py toise|catboost JOB TRAINING QUERIES MODEL: times a job on frames, for suites/doors.lua."""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import pandas as pd

Jobs = dict[str, Callable[[], object]]


def fastest(job: Callable[[], object]) -> float:
    """The shortest of up to 20 runs, starting no new one after 3 seconds, as in bench.lua."""
    times: list[float] = []
    while len(times) < 20 and sum(times) < 3:
        times.append(timeit.timeit(job, number=1))
    return min(times)


def time_toise(job: str, x: Any, y: Any, model_path: str) -> float:
    import toise

    if job in ("fit", "audit"):
        run = toise.AutoClassifier().fit if job == "fit" else toise.audit
        return fastest(lambda: run(x, y))
    model, row = toise.load_model(model_path), x[:1]
    jobs: Jobs = {
        "predict": lambda: model.predict(x),
        "row": lambda: model.predict(row),
        "details": lambda: (model.predict_proba(x), model.novelty(x)),
        "explain": lambda: (model.contributions(row), model.kneighbors(row, 5)),
        "neighbors": lambda: model.kneighbors(x, 5),
        "load": lambda: toise.load_model(model_path),
        "save": lambda: model.save(model_path + ".copy"),
    }
    return fastest(jobs[job])


def time_catboost(job: str, x: Any, y: Any, model_path: str) -> float:
    import catboost

    categories = [name for name in x if name.startswith("category")]
    model = catboost.CatBoostClassifier(verbose=0, allow_writing_files=False)
    if job == "fit":
        seconds = fastest(lambda: model.fit(x, y, cat_features=categories))
        model.save_model(model_path)
        return seconds
    model.load_model(model_path)
    rows = x[:1] if job == "row" else x
    return fastest(lambda: model.predict(rows))


def main(library: str, job: str, training: str, queries: str, model_path: str) -> None:
    x = pd.read_csv(training if job in ("fit", "audit") else queries)
    y = x.pop("label")
    if library == "toise":
        print(time_toise(job, x, y, model_path))
    else:
        print(time_catboost(job, x, y, training + ".catboost"))


if __name__ == "__main__":
    main(*sys.argv[1:])
