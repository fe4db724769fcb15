"""What y is taken for, and the type in which labels come back."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.base import is_classifier, is_regressor
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from tap import FOLDER, fails

import toise

FILE = FOLDER / "labels.npz"
K = np.arange(60) % 3
X = np.random.default_rng(1).normal(size=(60, 2)) + 20 * K[:, None]
LONG = [5, 2**60 + 1, 2**60 + 2]


def test_labels_keep_their_values_and_type_in_a_pickle_and_a_file():
    for classes in [
        np.array([False, True, True]),
        np.array([-3, 10, 2], np.int8),
        np.array(LONG),
        np.array([1, 2**63 + 1, 2**63 + 2], np.uint64),
        np.array([-1, 2**70, 2**70 + 1], object),
        np.array([1.0, -2.0, 10.0]),
        np.array([1.0, -2.0, 10.0], np.float32),
        np.array(["1", "2", "10"]),
        np.array(["1", "01", "1.0"], object),
        np.array(["True", "False", "False"], object),
        np.array(["NA", "é", "=1"]),
        np.array(["2024-01-01", "2024-02-01", "2023-12-31"], "M8[s]"),
    ]:
        y = classes[K]
        for rows in X, pd.DataFrame(X, columns=["a", "b"]):
            model = toise.KNNClassifier().fit(rows, y)
            model.save(FILE)
            for copy in model, pickle.loads(pickle.dumps(model)), toise.load_model(FILE):
                predicted = copy.predict(rows)
                assert predicted.dtype == y.dtype and predicted.tolist() == y.tolist(), classes
                assert copy.classes_.tolist() == np.unique(y).tolist()
                assert (copy.predict_proba(rows) == model.predict_proba(rows)).all()
                assert copy.score(rows, y) == 1 and copy.score(rows[:3], y[[0, 1, 0]]) == 2 / 3


def test_long_integer_labels_stay_distinct_in_every_container():
    labels = [LONG[k] for k in K]
    series = [pd.Series(labels, dtype=t) for t in ["Int64", "int64[pyarrow]", "category", object]]
    others = [pd.array(labels, "Int64"), pl.Series(labels), pa.chunked_array([labels]), labels]
    for y in [*series, *others, series[0].to_frame()]:
        model = toise.KNNClassifier().fit(X, y)
        assert model.classes_.dtype == np.int64 and model.predict(X).tolist() == labels
        assert model.score(X, y) == 1
        assert toise.audit(X, y, quick=True).suggested.tolist() == labels


def test_a_gap_in_y_or_in_the_groups_is_refused_with_its_row():
    words, numbers = ["a", "b", None] * 20, [1, 2, None] * 20
    for values in words, numbers, pd.array(numbers), pd.Categorical(words), pl.Series(words):
        with fails(ValueError, "y contains", "row 3"):
            toise.KNN().fit(X, values)
        with fails(ValueError, "groups contains", "row 3"):
            toise.KNN().fit(X, K, groups=values)
    with fails(ValueError, "one type", "int", "str"):
        toise.KNN().fit(X, pd.Series([1, "a"] * 30))


def test_labels_of_another_type_are_not_scored_as_wrong():
    with fails(ValueError, "'a'"):
        toise.KNNClassifier().fit(X, K).score(X, np.array(["a", "b", "c"])[K])


def test_fractions_and_durations_are_targets_and_categories_are_labels():
    sums = X.sum(axis=1)
    for y in pd.Series(sums, dtype=object), pd.array(sums), pd.to_timedelta(sums, unit="s"):
        np.testing.assert_allclose(toise.KNN(k=1).fit(X, y).predict(X), sums, atol=1e-6)
        assert is_regressor(toise.KNN().fit(X, y))
    assert toise.KNN().fit(X, pd.Categorical(K / 2)).classes_.tolist() == [0, 0.5, 1]


def test_whole_numbers_are_targets_if_near_values_are_alike_and_classes_if_they_are_codes():
    random = np.random.default_rng(3)
    rows = random.normal(size=(100, 2))
    ages = (45 + 9 * rows[:, 0]).round().astype(int)
    codes = np.arange(300) % 30
    clusters = 10 * random.normal(size=(30, 5))[codes] + random.normal(size=(300, 5))
    for estimator in toise.Auto(), toise.KNN(), toise.Learner("pipeline{ scale, knn }"):
        for y in ages, ages.astype(float), pd.array(ages, "Int64"):
            assert is_regressor(estimator.fit(rows, y)) and estimator.score(rows, y) > 0.9
        assert estimator.fit(clusters, codes).classes_.tolist() == list(range(30))
    for estimator, y in (toise.KNNClassifier(), ages), (toise.KNN(), pd.Categorical(ages)):
        assert estimator.fit(rows, y).classes_.tolist() == np.unique(ages).tolist()


def test_whole_numbers_in_doubt_stop_the_fit_unless_the_learner_has_no_choice():
    random = np.random.default_rng(4)
    rows, y = random.normal(size=(200, 2)), random.integers(0, 40, 200)
    with fails(ValueError, "AutoRegressor", "AutoClassifier"):
        toise.Auto().fit(rows, y)
    with fails(ValueError, "target=True", "target=False"):
        toise.Learner("knn").fit(rows, y)
    assert is_regressor(toise.Learner("knn").fit(rows, y, target=True))
    assert is_classifier(toise.Learner("knn").fit(rows, y, target=False))
    assert is_classifier(toise.Learner("pipeline{ discriminant, knn }").fit(rows, y))
    assert toise.PCA().fit(rows, y).transform(rows).shape == (200, 2)


def test_scikit_learn_stratifies_the_folds_of_any_learner_that_predicts_labels():
    x, y = load_iris(return_X_y=True)
    for estimator in toise.KNN(), toise.Centroid(), toise.Learner("pipeline{ scale, knn }"):
        scores = cross_val_score(estimator, x, y, cv=3)
        assert (scores == cross_val_score(estimator, x, y, cv=StratifiedKFold(3))).all()
        assert scores.min() > 0.85
        assert cross_val_score(estimator, x, y, cv=3, scoring="roc_auc_ovr").min() > 0.9
    folds = KFold(3, shuffle=True, random_state=1)
    assert cross_val_score(toise.KNN(), x[:, :3], x[:, 3], cv=folds, scoring="r2").min() > 0.85
    assert not any(map(is_classifier, [toise.RGML(), toise.KMeans(k=2), toise.Learner("pca")]))


def test_rows_that_share_no_label_teach_nothing_and_toise_says_so():
    rows = np.random.default_rng(2).normal(size=(30, 40))
    with fails(ValueError, "no class has two rows"):
        toise.Triplet().fit(rows, np.arange(30))
