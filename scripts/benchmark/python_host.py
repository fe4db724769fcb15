"""Times the Python package, for suites/python.lua.

python_host.py FIRST_IMPORT EXPRESSION ROWS.npz prints the seconds of a fit.
python_host.py prints a table's rows: the microseconds for one row, beside scikit-learn's.
"""

import importlib
import sys
import timeit
from collections.abc import Callable


def shortest(job: Callable[[], object], calls: int) -> float:
    return min(timeit.repeat(job, number=calls, repeat=5)) / calls


def time_fit(first: str, expression: str, path: str) -> None:
    importlib.import_module(first)
    import numpy

    import toise

    with numpy.load(path) as file:
        x, y = file["x"], file["y"]
    print(shortest(lambda: toise.Learner(expression).fit(x, y), 1))


def time_one_row() -> None:
    from sklearn import datasets, kernel_ridge, linear_model, neighbors

    import toise

    x, y = datasets.load_digits(return_X_y=True)
    nca = neighbors.NeighborhoodComponentsAnalysis(max_iter=2)
    pairs = {
        "A linear map": (toise.NCA(), nca, "transform"),
        "A linear regression": (toise.RMLRegressor(), linear_model.Ridge(), "predict"),
        "A kernel regression": (
            toise.RMLRegressor(kernel="rbf"),
            kernel_ridge.KernelRidge(kernel="rbf"),
            "predict",
        ),
        "5-NN": (toise.KNNClassifier(), neighbors.KNeighborsClassifier(), "predict"),
    }
    row = x[:1] + 0.5
    for name, (*models, method) in pairs.items():
        calls = [getattr(model.fit(x, y), method) for model in models]
        ours, theirs = (1e6 * shortest(lambda call=call: call(row), 300) for call in calls)
        print(f"| {name} | {ours:.3g} | {theirs:.0f} | {theirs / ours:.3g} |")


if __name__ == "__main__":
    time_fit(*sys.argv[1:]) if sys.argv[1:] else time_one_row()
