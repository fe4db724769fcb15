"""Every estimator against scikit-learn's own checks, and inside its pipelines and searches."""

import functools

from estimators import every_estimator
from sklearn.base import clone, is_regressor
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator


def conforms(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {
        r["check_name"]: str(r["exception"])[:300] for r in results if r["status"] == "failed"
    }
    assert not failed, failed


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


TESTS = {
    f"{type(estimator).__name__} {text}": functools.partial(law, estimator)
    for law, text in [
        (conforms, "passes check_estimator"),
        (is_searched_in_parallel, "is searched"),
    ]
    for estimator in every_estimator()
}
