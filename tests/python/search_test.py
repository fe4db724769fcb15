"""distance, same, calibrate, with_rows, without_classifier and export."""

import pickle

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn import base
from tap import FOLDER, fails

import toise

Y = np.arange(90) % 3
X = np.random.default_rng(1).normal(size=(90, 4)) + 4 * np.eye(4)[Y]
SIMILAR = [(i, i + 3) for i in range(30)]
DISSIMILAR = [(i, i + 1) for i in range(30)]


def test_mapped_float32_vectors_are_kept_as_floats():
    vectors = np.random.default_rng(2).standard_normal((4300, 80), np.float32)
    labels = np.arange(len(vectors)) % 5
    for search in "index", "knn":
        model = toise.Learner(f"pipeline{{ pca{{ dims = 64 }}, {search} }}")
        model = model.fit(vectors[:4200], labels[:4200]).with_rows(vectors[4200:], labels[4200:])
        model.save(FOLDER / "floats.npz")
        assert np.load(FOLDER / "floats.npz")["stages.2.state.rows"].dtype == np.float32
        loaded = toise.load_model(FOLDER / "floats.npz")
        (FOLDER / "floats.npz").write_bytes(b"")
        z = model.transform(vectors)
        expected = np.linalg.norm(z[4190:4210, None] - z, axis=2)
        distances, rows = loaded.kneighbors(vectors[4190:4210], 3)
        np.testing.assert_array_equal(rows, np.argsort(expected)[:, :3])
        np.testing.assert_allclose(distances, np.sort(expected)[:, :3], rtol=1e-6)
    np.testing.assert_array_equal(loaded.predict(vectors[:50]), model.predict(vectors[:50]))


def test_distance_is_euclidean_between_embedded_rows_of_any_type():
    model = toise.RGML().fit(X, Y)
    expected = np.linalg.norm(model.transform(X[:45]) - model.transform(X[45:]), axis=1)
    for convert in np.asarray, np.float32, sparse.csr_array, np.ndarray.tolist, pd.DataFrame:
        np.testing.assert_allclose(model.distance(convert(X[:45]), X[45:]), expected, rtol=1e-5)
    with fails(ValueError, "3 rows and b has 2"):
        model.distance(X[:3], X[:2])


def test_same_falls_with_the_distance_after_a_fit_on_pairs():
    model = toise.ITML().fit(X, similar=SIMILAR, dissimilar=DISSIMILAR)
    matches, others = model.same(X[60:80], X[63:83]), model.same(X[60:80], X[61:81])
    assert matches.mean() > 0.8 and others.mean() < 0.2
    order = np.argsort(model.distance(X[60:80], X[61:81]))
    assert (np.diff(special.logit(others[order])) <= 0).all()


def test_calibrate_gives_same_to_a_new_estimator_only():
    plain = toise.Identity().fit(X)
    calibrated = plain.calibrate(X, similar=SIMILAR, dissimilar=DISSIMILAR)
    assert calibrated.same(X[[60]], X[[63]]) > 0.5 > calibrated.same(X[[60]], X[[61]])
    with fails(ValueError, "pairs"):
        plain.same(X, X)


def test_calibrate_is_a_method_also_where_it_is_an_option():
    for kind in toise.Contrastive, toise.Triplet:
        assert kind().get_params()["calibrate"] is True
        learner = pickle.loads(pickle.dumps(base.clone(kind().set_params(calibrate=False))))
        assert learner.get_params()["calibrate"] is False
        learner.fit(X, np.arange(len(X)) % 3)
        calibrated = learner.calibrate(X, similar=SIMILAR, dissimilar=DISSIMILAR)
        assert calibrated.same(X[[60]], X[[63]]) > calibrated.same(X[[60]], X[[61]])


def test_a_subclass_may_name_fewer_options():
    class Narrow(toise.Contrastive):
        def __init__(self, dims=2):
            super().__init__(dims=dims)

    assert Narrow().get_params() == {"dims": 2}
    assert base.clone(Narrow()).fit(X, np.arange(len(X)) % 3).transform(X).shape == (len(X), 2)


def test_added_rows_are_the_neighbours_that_a_full_search_finds():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        cut, queries = rng.integers(10, 80), rng.normal(size=(7, 4))
        embedder, added = toise.Scale().fit(X), X[cut:].copy()
        index = embedder.with_rows(X[:cut]).with_rows(added)
        added[:] = 0  # The model has its own copy.
        apart = np.linalg.norm(embedder.transform(queries)[:, None] - embedder.transform(X), axis=2)
        assert (index.kneighbors(queries, 3)[1] == np.argsort(apart)[:, :3]).all()
        assert index.holds_rows_ and not embedder.holds_rows_


def test_added_classes_keep_their_type_and_leave_the_old_estimator_alone():
    for classes in np.array([30, 20, 10]), np.array(["b", "c", "a longer name"]):
        labels = classes[Y]
        old = toise.KNNClassifier().fit(X[Y < 2], labels[Y < 2])
        new = pickle.loads(pickle.dumps(old.with_rows(X[Y == 2], labels[Y == 2])))
        assert new.classes_.tolist() == sorted(classes) and len(old.classes_) == 2
        centers = 4 * np.eye(4)[:3]
        assert new.predict(centers).tolist() == classes.tolist()
        assert (new.classes_[new.predict_proba(centers).argmax(axis=1)] == classes).all()
    with fails(ValueError, "need labels"):
        old.with_rows(X)
    with fails(ValueError, "y has labels such as"):
        old.with_rows(X, Y)


def test_added_rows_may_have_targets_and_be_a_frame_with_text():
    frame = pd.DataFrame({"size": X[:, 0], "kind": np.array(["u", "v", "w"])[Y]})
    model = toise.KNNRegressor(k=1).fit(frame, X[:, 1])
    far = pd.DataFrame({"size": [100.0], "kind": ["v"]})
    model.save(FOLDER / "model.npz")
    for old in model, toise.load_model(FOLDER / "model.npz"):
        assert old.with_rows(far, [7]).predict(far).tolist() == [7]


def test_without_classifier_embeds_alike_and_holds_no_rows():
    model = toise.Learner("pipeline{ rgml, knn }").fit(X, Y)
    distance = model.without_classifier()
    np.testing.assert_array_equal(distance.transform(X), model.transform(X))
    assert not distance.holds_rows_
    assert not hasattr(distance, "predict") and not hasattr(distance, "classes_")


def test_export_holds_the_map_for_numpy():
    model = toise.PCA(dims=2).fit(X)
    model.export(FOLDER / "map.npz")
    with np.load(FOLDER / "map.npz") as saved:
        np.testing.assert_allclose(X @ saved["L"] + saved["b"], model.transform(X), atol=1e-12)
        assert not saved["normalize"]
    with fails(ValueError, "not linear"):
        toise.KPCA().fit(X).export(FOLDER / "map.npz")
