"""Queries, documents and judgements."""

import pickle

import numpy as np
import pandas as pd
from scipy import sparse
from tap import FOLDER, fails, recorded_warnings

import toise

QRELS = np.stack([np.arange(300), np.arange(300) % 100], axis=1)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def sample(seed):
    """120 documents of many lengths, and 340 queries: their documents, bent and blurred."""
    rng = np.random.default_rng(seed)
    documents = rng.normal(size=(120, 12))
    bend = np.eye(12) + 0.3 * rng.normal(size=(12, 12))
    queries = documents[np.arange(340) % 100] @ bend + 0.2 * rng.normal(size=(340, 12))
    return documents * rng.uniform(0.5, 3, size=(120, 1)), queries[:300], queries[300:]


def search(query_only=False):
    return toise.Learner(
        f"pipeline{{ adapter{{ query_only = {str(query_only).lower()} }}, index }}"
    )


def exported(model, rows, **side):
    model.export(FOLDER / "map.npz", **side)
    with np.load(FOLDER / "map.npz") as saved:
        mapped = rows @ saved["L"] + saved["b"]
        return unit(mapped) if saved["normalize"] else mapped


def test_an_exported_query_map_searches_untouched_documents_as_the_model_does():
    for seed in range(3):
        documents, queries, new = sample(seed)
        for stored in documents, unit(documents).astype(np.float32):
            model = search(query_only=True).fit(stored, queries=queries, qrels=QRELS)
            expected = np.argsort(-exported(model, new) @ unit(stored).T)[:, :5]
            assert (model.kneighbors(new)[1] == expected).all()
            assert (np.argsort(-new @ unit(stored).T)[:, :5] != expected).any()
            is_warned = "ranks by the cosine" in str(model.report_["warnings"])
            assert is_warned == (stored is documents)


def test_both_exported_maps_give_the_neighbours_and_the_distances():
    documents, queries, new = sample(0)
    fitted = search().fit(documents[:110], queries=queries, qrels=QRELS)
    model = pickle.loads(pickle.dumps(fitted)).with_rows(documents[110:])
    asked, offered = exported(model, new), exported(model, documents, documents=True)
    assert not np.allclose(offered, exported(model, documents), atol=0.01)
    np.testing.assert_allclose(model.transform(documents, documents=True), offered, atol=1e-9)
    distances = np.linalg.norm(asked[:, None] - offered, axis=2)
    assert (model.kneighbors(new, 120)[1] == np.argsort(distances)).all()
    np.testing.assert_allclose(model.distance(new, documents[:40]), np.diag(distances), atol=1e-9)


def test_judgements_may_be_a_list_a_frame_or_a_file_and_rows_sparse():
    documents, queries, new = sample(1)
    expected = search().fit(documents, queries=queries, qrels=QRELS).transform(new)
    frame = pd.DataFrame({"query": QRELS[:, 0], "document": QRELS[:, 1], "grade": 1.0})
    (frame + [1, 1, 0]).to_csv(FOLDER / "qrels.csv")
    for qrels in QRELS.tolist()[::-1] + [[0, 0]], frame, FOLDER / "qrels.csv":
        assert (
            search().fit(documents, queries=queries, qrels=qrels).transform(new) == expected
        ).all()
    model = search().fit(sparse.csr_array(documents), queries=queries, qrels=QRELS)
    np.testing.assert_allclose(model.transform(new), expected, atol=1e-4)


def test_bad_judgements_are_refused_and_queries_without_any_are_counted():
    documents, queries, _ = sample(0)
    with fails(ValueError, "qrels[1] names the document 120", "0 to 119"):
        search().fit(documents, queries=queries, qrels=[[0, 0], [1, 120]])
    with fails(ValueError, "queries have 5 columns and the documents 12"):
        search().fit(documents, queries=queries[:, :5], qrels=QRELS)
    with fails(ValueError, "go together"):
        search().fit(documents, queries=queries)
    with recorded_warnings() as heard:
        search().fit(documents, queries=queries, qrels=QRELS[:293])
    assert any("7 of the 300 queries" in str(warning.message) for warning in heard)


def test_frames_of_text_may_name_their_columns_differently():
    topics = [f"{a}{b}x" for a in "bc" for b in ("ana", "olo", "umi", "eke", "iri", "ypy")]
    bodies = [f"a long page that tells all about {topic} and {topic} alone" for topic in topics]
    documents = pd.DataFrame({"key": [f"d{i}" for i in range(12)], "body": bodies})
    queries = pd.DataFrame({"question": topics[:6] * 5})
    qrels = [[i, i % 6] for i in range(30)]
    model = toise.Auto().fit(documents, queries=queries, qrels=qrels, id="key")
    new = pd.DataFrame({"question": topics[6:]})
    assert model.kneighbors(new, 1)[1][:, 0].tolist() == list(range(6, 12))
    more = model.with_rows(pd.DataFrame({"key": ["new"], "body": [topics[8]]}))
    assert more.kneighbors(new, 1)[1][2, 0] == 12
    assert len(model.transform(documents, documents=True)) == 12


def test_frames_with_the_same_columns_share_their_categories():
    rng = np.random.default_rng(0)
    documents = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "c"])
    documents["colour"] = ["red", "green", "blue"] * 20
    # The queries lack a colour, meet the others in another order, and have their columns reversed.
    asked = [i for i in range(59, -1, -1) if i % 3 > 0]
    queries = documents.iloc[asked, ::-1]
    model = toise.Learner("index").fit(documents, queries=queries, qrels=list(enumerate(asked)))
    distances, found = model.kneighbors(documents.iloc[:, ::-1], 1)
    assert found[:, 0].tolist() == list(range(60))
    np.testing.assert_allclose(distances, 0, atol=1e-6)
    assert model.kneighbors(queries[:1], 1)[1] == [[59]]
    more = model.with_rows(documents[:1].assign(a=9.0))
    assert more.kneighbors(documents.iloc[:1, ::-1].assign(a=9.0), 1)[1] == [[60]]


def test_plain_pairs_hide_their_queries_but_not_duplicates():
    searcher = toise.Learner("pipeline{ normalize, index }")
    for seed in range(5):
        rng = np.random.default_rng(seed)
        documents = rng.normal(size=(100, 12))
        copies = documents + 0.1 * rng.normal(size=(100, 12))
        order = rng.permutation(200)
        place = np.argsort(order)
        pairs = np.stack([place[100:], place[:100]], axis=1)
        duplicates = np.vstack([documents, copies])[order]
        found = searcher.fit(duplicates, similar=pairs).kneighbors(duplicates, 1)[1]
        assert (found[:, 0] == np.arange(200)).all()
        rows = np.vstack([documents, copies + 0.3])[order]  # Queries have something in common.
        found = searcher.fit(rows, similar=pairs).kneighbors(rows[pairs[:, 0]], 100)[1]
        assert set(found.flat) == set(pairs[:, 1])
        nearest = np.argmax(rows[pairs[:, 0]] @ unit(documents).T, axis=1)
        assert (found[:, 0] == place[nearest]).all()
    documents, queries, _ = sample(0)
    stacked = searcher.fit(np.vstack([queries, documents]), similar=QRELS + [0, 300])
    assert stacked.kneighbors(queries)[1].min() >= 300
    assert stacked.with_rows(queries[:1]).kneighbors(queries[:1], 1)[1] == [[420]]
