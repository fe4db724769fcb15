"""Arrays of three dimensions, whose rows are matrices."""

import pickle

import numpy as np
from sklearn.covariance import shrunk_covariance
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from tap import FOLDER, command, fails

import toise

RANDOM = np.random.default_rng(1)
Y = np.arange(60) % 2
SOURCES = RANDOM.normal(size=(60, 4, 100))
SOURCES[Y == 1, 0] *= 2
SIGNALS = RANDOM.normal(size=(4, 4)) @ SOURCES
STACK = SIGNALS @ SIGNALS.transpose(0, 2, 1) / 100


def test_every_method_takes_matrices_as_it_takes_their_entries():
    flat = STACK.reshape(60, 16)
    fitted = toise.Learner("pipeline{ tangent, knn }").fit(STACK, Y)
    fitted.save(FOLDER / "model.npz")
    for model in fitted, pickle.loads(pickle.dumps(fitted)), toise.load_model(FOLDER / "model.npz"):
        for form in STACK, list(STACK), STACK.tolist(), np.asfortranarray(STACK):
            for method in "transform", "predict_proba", "kneighbors", "novelty":
                answer = getattr(model, method)
                np.testing.assert_array_equal(answer(form), answer(flat))
    pairs = STACK.reshape(30, 2, 4, 4)
    np.testing.assert_allclose(fitted.pair_distance(pairs), fitted.distance(flat[::2], flat[1::2]))
    assert fitted.with_rows(STACK[:2], Y[:2]).score(STACK, Y) > 0.9


def test_matrices_of_another_shape_are_refused():
    model = toise.Learner("knn").fit(STACK, Y)
    with fails(ValueError, "(2, 8)"):
        model.predict(STACK.reshape(60, 2, 8))
    with fails(ValueError, "X[1]"):
        model.fit([np.eye(2), np.eye(3)], [0, 1])


def test_auto_sees_covariances_that_float32_has_rounded_in_a_tiny_unit():
    rounded = (STACK * 1e-12).astype(np.float32)
    rounded[:, 0, 1] = np.nextafter(rounded[:, 0, 1], np.float32(1))
    auto = toise.AutoClassifier(effort=0.1)
    assert auto.fit(rounded, Y).report_["learner"].startswith("pipeline{ tangent")
    assert cross_val_score(auto, rounded, Y, cv=2).mean() > 0.9
    centered = (SIGNALS - SIGNALS.mean(axis=1, keepdims=True)).astype(np.float32)
    singular = centered @ centered.transpose(0, 2, 1)
    assert auto.fit(singular, Y).report_["learner"].startswith("pipeline{ shrink")


def test_shrink_agrees_with_scikit_learn_and_leads_a_pipeline():
    shrunk = toise.Shrink(amount=0.3).fit_transform(STACK)
    np.testing.assert_allclose(shrunk.reshape(STACK.shape), shrunk_covariance(STACK, 0.3))
    steps = make_pipeline(toise.Shrink(), toise.Learner("centroid{ manifold = 'spd' }"))
    assert steps.fit(STACK, Y).score(STACK, Y) > 0.9


def test_the_command_reads_numpys_stacks_and_embeds_images_to_a_table():
    for kind, learner in (np.float32, "scale"), (np.float64, "knn"):
        np.savez(FOLDER / "images.npz", x=SOURCES[:, :, :3].astype(kind), y=Y)
        assert "a matrix of 4 x 3" in command("info", "images.npz")
        command("fit", "images.npz", "--learner", learner, "-o", "fitted.npz")
        command("transform", "fitted.npz", "images.npz", "-o", "scaled.npz")
        assert np.load(FOLDER / "scaled.npz")["x"].shape == (60, 12)
