"""sample_weight. conformance_test.py runs scikit-learn's own checks of it."""

import numpy as np
import sklearn
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_validate
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter
from tap import fails

import toise

X, Y = load_iris(return_X_y=True)
WEIGHTS = np.random.default_rng(1).uniform(0, 3, len(X))


def test_sample_weight_is_in_the_signature_only_where_it_is_honoured():
    for estimator in [toise.Auto(), toise.RML(), toise.Learner("pipeline{ scale, knn }")]:
        assert has_fit_parameter(estimator, "sample_weight")
    for estimator in [toise.LMNN(), toise.RML(loss="huber"), toise.Learner("pipeline{ nca, knn }")]:
        assert not has_fit_parameter(estimator, "sample_weight")
        with fails(ValueError, "cannot honour"):
            estimator.fit(X, Y, sample_weight=WEIGHTS)


def test_sample_weight_scales_as_scikit_learn_does():
    expected = StandardScaler().fit(X, sample_weight=WEIGHTS).transform(X)
    np.testing.assert_allclose(toise.Scale().fit(X, sample_weight=WEIGHTS).transform(X), expected)


def test_sample_weight_drops_a_class_that_weighs_nothing():
    model = toise.KNNClassifier().fit(X, Y.astype(np.int8), sample_weight=Y != 1)
    assert model.classes_.tolist() == [0, 2] and model.classes_.dtype == np.int8


def test_sample_weight_is_checked_in_score_too():
    model = toise.KNNClassifier().fit(X, Y)
    with fails(ValueError, "negative"):
        model.score(X, Y, sample_weight=WEIGHTS - 1)


def test_sample_weight_is_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        model = toise.KNNClassifier().set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=True)
        found = cross_validate(model, X, Y, params={"sample_weight": Y != 2}, error_score="raise")
    assert found["test_score"].tolist() == [1] * 5  # The two other classes lie apart.
