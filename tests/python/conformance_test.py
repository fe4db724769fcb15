"""Every estimator against scikit-learn's own checks, and inside its pipelines and searches."""

import functools

from sklearn.base import clone, is_regressor
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import toise

# The options that a learner cannot do without.
REQUIRED = {
    "Blend": {"learners": ["knn", "knn{ k = 1 }"]},
    "KMeans": {"k": 2},
    "Minimize": {"objective": "nca"},
    "Pipeline": {"stages": ["scale", "knn"]},
    "Tune": {"candidates": ["knn", "knn{ k = 1 }"]},
}

# For each estimator, the checks that it is excused, and why.
EXCUSED = {}


def make(name):
    stem = name.removesuffix("Classifier").removesuffix("Regressor")
    return getattr(toise, name)(**REQUIRED.get(stem, {}))


def conforms(estimator):
    excused = EXCUSED.get(type(estimator).__name__, {})
    results = check_estimator(estimator, expected_failed_checks=excused, on_fail=None, on_skip=None)
    failed = {
        r["check_name"]: str(r["exception"])[:300] for r in results if r["status"] == "failed"
    }
    assert not failed, failed
    assert excused.keys() == {r["check_name"] for r in results if r["status"] == "xfail"}


def is_searched_in_parallel(estimator):
    x, y = load_iris(return_X_y=True)
    # Any distance tells setosa apart, and follows a column: this tests the plumbing, not the method.
    y = x[:, 2] if is_regressor(estimator) else y > 0
    steps = [clone(estimator)] + ([] if hasattr(estimator, "predict") else [KNeighborsClassifier()])
    pipeline = make_pipeline(*steps)
    grid = {pipeline.steps[0][0] + "__random_state": [1, 2]}
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, grid, cv=folds, n_jobs=2, error_score="raise").fit(x, y)
    assert search.best_score_ > 0.9


ESTIMATORS = [make(name) for name in dir(toise.learners)]
ESTIMATORS.append(toise.Learner("pipeline{ rgml, discriminant }"))
TESTS = {
    f"{type(estimator).__name__} {text}": functools.partial(law, estimator)
    for law, text in [
        (conforms, "passes check_estimator"),
        (is_searched_in_parallel, "is searched"),
    ]
    for estimator in ESTIMATORS
}
