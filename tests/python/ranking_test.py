"""score, on queries and judgements."""

import pickle
import warnings

import numpy as np
from sklearn.metrics import ndcg_score
from tap import fails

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
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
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
