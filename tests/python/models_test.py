"""What a fitted model holds, and what its file and its pickle keep."""

import functools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from estimators import every_estimator
from scipy import sparse
from sklearn.base import clone, is_regressor
from tap import FOLDER, command, fails, recorded_warnings

import toise

FILE = FOLDER / "model.npz"
Y = np.arange(120) % 2
NOISE, OTHER_NOISE, JITTER = np.random.default_rng(1).normal(size=(3, 120))
SIGNAL = Y + JITTER / 10


def reloaded(model):
    model.save(FILE)
    return toise.load_model(FILE)


def answers(model, rows):
    found = [model.transform(rows)] + ([model.predict(rows)] if hasattr(model, "predict") else [])
    try:
        return [*found, *model.kneighbors(rows, 2)]
    except ValueError:  # It keeps no rows.
        return found


def owns_its_rows(estimator):
    queries = np.abs(np.column_stack([NOISE, OTHER_NOISE, SIGNAL]))[:40]
    y = SIGNAL[:40] if is_regressor(estimator) else Y[:40]
    for form in np.float64, np.float32, np.float16, sparse.csr_array, pd.DataFrame:
        rows, labels = form(queries.copy()), y.copy()
        model = clone(estimator).fit(rows, labels)
        before = answers(model, queries)
        rows *= -1
        labels[:] = 0
        for copy in model, pickle.loads(pickle.dumps(model)):
            np.testing.assert_equal(answers(copy, queries), before, str(form))


TESTS = {
    f"{type(estimator).__name__} owns its rows": functools.partial(owns_its_rows, estimator)
    for estimator in every_estimator()
}


def people():
    columns = {
        "email": [f"user{i}@example.org" for i in range(120)],
        "member": [f"000-{i:03}-7777" for i in range(120)],
        "signal": SIGNAL,
    }
    return pd.DataFrame(columns, index=[f"person{i}" for i in range(120)])


def test_a_pickle_and_a_file_hold_no_id_unless_it_is_named():
    for frame in people(), people().drop(columns="email"), people().astype(object):
        for estimator in toise.KNNClassifier(), toise.AutoClassifier():
            model = estimator.fit(frame, Y, groups=[f"family{i // 2}" for i in range(120)])
            model.save(FILE)
            for content in pickle.dumps(model), FILE.read_bytes():
                assert not any(s in content for s in [b"@example", b"-7777", b"person", b"family"])
    toise.KNNClassifier().fit(people(), Y, id="member").save(FILE)
    assert b"000-119-7777" in FILE.read_bytes() and b"@example" not in FILE.read_bytes()


def test_a_model_says_whether_it_holds_rows():
    rows = np.column_stack([NOISE, SIGNAL])
    for estimator, holds in (toise.KNN(), True), (toise.Centroid(), False), (toise.PCA(), False):
        model = estimator.fit(rows, Y)
        assert model.holds_rows_ == reloaded(model).holds_rows_ == holds
        assert (rows[7].tobytes() in pickle.dumps(model)) == holds


def test_an_id_among_numbers_is_no_feature_of_any_estimator():
    frame = pd.DataFrame({"customer_id": 5000 + np.argsort(NOISE) * 3, "signal": SIGNAL})
    assert toise.KNN().fit(frame, Y).transform(frame).shape == (120, 1)
    assert toise.KNN().fit(frame, Y, id=False).transform(frame).shape == (120, 2)
    with fails(ValueError, "not a data frame"):
        toise.KNN().fit(frame.to_numpy(), Y, id="customer_id")


def test_a_counter_that_the_outcome_follows_is_not_dropped_in_silence():
    frame = pd.DataFrame({"temperature": np.arange(120), "noise": NOISE})
    y = 2 * frame.temperature + JITTER
    for order in np.arange(120), np.argsort(OTHER_NOISE):
        rows, targets = frame.iloc[order], y.iloc[order]
        with fails(ValueError, "temperature", "id=False"):
            toise.AutoRegressor().fit(rows, targets)
        with fails(ValueError, "temperature", "id=False"):
            toise.audit(rows, np.where(targets > 120, "hot", "cold"))
    assert toise.AutoRegressor().fit(frame, y, id=False).score(frame, y) > 0.99
    assert toise.KNN().fit(frame, OTHER_NOISE).transform(frame).shape == (120, 1)


def test_a_saved_model_takes_its_training_frame_whatever_its_names():
    frame = pd.DataFrame({"id": [f"r{i}" for i in range(120)], "a": NOISE, "b": SIGNAL})
    for names in ["id", "a", "b"], [0, 1, 2], [7, 5, 3]:
        table = frame.set_axis(names, axis=1)
        model = toise.KNNClassifier().fit(table, Y)
        loaded = reloaded(model)
        for rows in table, table.to_numpy(), table.iloc[:, 1:]:
            assert (loaded.predict_proba(rows) == model.predict_proba(table)).all()
        assert (loaded.feature_importances_ == model.feature_importances_).all()
    numbered = pd.DataFrame({0: np.arange(120), 1: NOISE, 2: SIGNAL})
    model = toise.AutoClassifier().fit(numbered, Y)
    assert (reloaded(model).predict(numbered) == model.predict(numbered)).all()


def test_a_column_of_random_words_is_not_important():
    shops = np.random.default_rng(2).choice(list("pqr"), 120)
    frame = pd.DataFrame({"shop": shops, "noise": NOISE, "signal": SIGNAL})
    assert toise.AutoClassifier().fit(frame, Y).feature_importances_[2] > 0.8


def test_a_column_whose_gaps_decide_the_label_is_important():
    ticked = pd.array(np.where(Y, "yes", None), "string")
    frame = pd.DataFrame({"a": NOISE, "b": OTHER_NOISE, "ticked": ticked})
    model = toise.AutoClassifier().fit(frame[:90], Y[:90])
    assert model.score(frame[90:], Y[90:]) == 1 and model.feature_importances_[2] > 0.8


def test_importances_follow_the_columns_whatever_their_names_and_library():
    for name in "b", "":
        for make in pd.DataFrame, pl.DataFrame, pa.table:
            model = toise.AutoClassifier().fit(make({"a": NOISE, name: SIGNAL}), Y)
            shares = model.feature_importances_
            assert abs(shares.sum() - 1) < 1e-9 and shares[1] > 0.8, (name, make, shares)


def test_a_column_of_truths_is_not_said_to_be_wide():
    frame = pd.DataFrame({"a": NOISE, "b": OTHER_NOISE, "flag": JITTER > 0})
    with recorded_warnings() as caught:
        toise.AutoClassifier().fit(frame, JITTER > 0)
    assert not [warning for warning in caught if "million" in str(warning.message)]


def test_a_search_model_has_the_map_that_the_command_exports():
    rows = np.column_stack([NOISE, OTHER_NOISE, SIGNAL])
    model = toise.Contrastive(dims=2).fit(rows, Y)
    model.save(FILE)
    command("export", FILE, "-o", FOLDER / "map.npz")
    exported = np.load(FOLDER / "map.npz")
    assert (model.components_ == exported["L"].T).all() and (model.offset_ == exported["b"]).all()
    assert model.normalize_ and exported["normalize"] and not toise.PCA().fit(rows).normalize_
    z = rows @ model.components_.T + model.offset_
    np.testing.assert_allclose(model.transform(rows), z / np.linalg.norm(z, axis=1, keepdims=True))


def test_novelty_outlives_the_training_array_and_a_pickle():
    random = np.random.default_rng(0)
    rows, queries = random.normal(size=(2, 600, 5))
    model = toise.PCA().fit(rows)
    rows[:] = 50
    queries[0, 3] = 50
    novelty = model.novelty(queries)
    assert novelty[0] == 1 and 0.4 < novelty.mean() < 0.6
    assert (pickle.loads(pickle.dumps(model)).novelty(queries) == novelty).all()


def test_contributions_follow_the_columns_of_a_frame_and_add_up():
    frame = pd.DataFrame({"id": [f"case-{i}" for i in range(120)], "noise": NOISE})
    frame["side"], frame["signal"] = np.where(OTHER_NOISE > 0, "left", "right"), SIGNAL
    classifier = toise.AutoClassifier(effort=0.1).fit(frame, Y)
    found = classifier.contributions(frame[:3])
    assert found.shape == (3, 5) and not found[:, 0].any()
    assert (np.abs(found[:, :4]).argmax(axis=1) == 3).all()
    np.testing.assert_allclose(found.sum(axis=1), classifier.predict_proba(frame[:3]).max(axis=1))
    rows = np.column_stack([NOISE, SIGNAL])
    regressor = toise.AutoRegressor(effort=0.1).fit(rows, SIGNAL)
    for form in np.float64, sparse.csr_array:
        found = regressor.contributions(form(rows[:3]))
        np.testing.assert_allclose(found.sum(axis=1), regressor.predict(rows[:3]), atol=1e-5)


def test_a_loaded_model_gives_contributions_in_the_order_of_the_frame_that_it_is_given():
    frame = pd.DataFrame({"signal": SIGNAL, "noise": NOISE})
    fitted = toise.Learner("boost").fit(frame, SIGNAL)
    fitted.save(FILE)
    signal, noise, baseline = fitted.contributions(frame[:3]).T
    reordered = frame.assign(extra=1.0)[["noise", "extra", "signal"]]
    found = toise.load_model(FILE).contributions(reordered[:3])
    np.testing.assert_allclose(found.T, [noise, np.zeros(3), signal, baseline])
