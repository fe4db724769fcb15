"""score, by any measure: on queries and judgements, on pairs, and on outcomes."""

import pickle

import numpy as np
from scipy import sparse
from sklearn.metrics import mean_absolute_error, ndcg_score, roc_auc_score
from tap import fails, recorded_warnings

import toise

RANDOM = np.random.default_rng(1)
DOCUMENTS, QUERIES = RANDOM.normal(size=(50, 4)), RANDOM.normal(size=(12, 4))
GRADES = RANDOM.integers(-8, 4, size=(12, 50)).clip(0)
QRELS = np.column_stack([*np.nonzero(GRADES), GRADES[GRADES > 0]])
NEARNESS = -np.linalg.norm(QUERIES[:, None] - DOCUMENTS, axis=2)
MODEL = pickle.loads(pickle.dumps(toise.Index().fit(DOCUMENTS)))


def test_ndcg_is_that_of_scikit_learn():
    weights = np.arange(12.0)
    for options, peer_options in [
        ({}, {"k": 10}),
        ({"measure": "ndcg{ k = 3 }"}, {"k": 3}),
        ({"sample_weight": weights}, {"k": 10, "sample_weight": weights}),
    ]:
        own = MODEL.score(QUERIES, qrels=QRELS, **options)
        np.testing.assert_allclose(own, ndcg_score(GRADES, NEARNESS, **peer_options), rtol=1e-12)


def test_queries_without_a_relevant_document_are_counted_and_left_out():
    with recorded_warnings() as heard:
        own = MODEL.score(QUERIES, qrels=QRELS[QRELS[:, 0] < 9])
    np.testing.assert_allclose(own, ndcg_score(GRADES[:9], NEARNESS[:9], k=10), rtol=1e-12)
    assert "3 of 12 queries" in str(heard[0].message)


def test_bad_judgements_are_refused():
    with fails(ValueError, "document 50"):
        MODEL.score(QUERIES, qrels=[(0, 50)])
    with fails(ValueError, "qrels"):
        MODEL.score(QUERIES, np.arange(12))
    with fails(ValueError, "search_rule"):
        MODEL.score(QUERIES, qrels=QRELS, measure="accuracy")


def test_an_index_that_was_given_y_gains_no_score_in_a_pickle_or_with_more_rows():
    model = toise.Index().fit(DOCUMENTS, np.arange(50) % 2)
    for copy in model, pickle.loads(pickle.dumps(model)), model.with_rows(QUERIES):
        assert not hasattr(copy, "score")


def test_pairs_and_triplets_are_scored_by_their_distances():
    similar, dissimilar = np.arange(20).reshape(10, 2), np.arange(20, 50).reshape(15, 2)
    model = toise.PCA().fit(DOCUMENTS)
    distances = model.pair_distance(DOCUMENTS[np.vstack([similar, dissimilar])])
    own = model.score(DOCUMENTS, similar=similar, dissimilar=dissimilar, measure="auc")
    np.testing.assert_allclose(own, roc_auc_score(np.arange(25) < 10, -distances))
    triplets = np.arange(48).reshape(16, 3)
    near, far = (model.pair_distance(DOCUMENTS[triplets[:, [0, j]]]) for j in (1, 2))
    assert model.score(DOCUMENTS, triplets=triplets) == np.mean(near < far)
    with fails(ValueError, "score takes y"):
        MODEL.score(QUERIES, qrels=QRELS, similar=similar)


def test_outcomes_are_scored_by_the_measure_that_is_named():
    weights = np.arange(1.0, 13)
    regressor = toise.KNNRegressor().fit(DOCUMENTS, DOCUMENTS[:, 0])
    classifier = toise.KNNClassifier().fit(DOCUMENTS, DOCUMENTS[:, 0] > 0)
    y, labels = QUERIES[:, 1], QUERIES[:, 1] > 0
    for rows in QUERIES, sparse.csr_array(QUERIES), QUERIES.astype(np.float32):
        np.testing.assert_allclose(
            regressor.score(rows, y, weights, measure="mae"),
            mean_absolute_error(y, regressor.predict(rows), sample_weight=weights),
        )
        np.testing.assert_allclose(
            classifier.score(rows, labels, measure="auc"),
            roc_auc_score(labels, classifier.predict_proba(rows)[:, 1]),
        )
