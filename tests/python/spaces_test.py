"""Estimators whose rows are positive definite matrices, against SciPy."""

import pickle

import numpy as np
from scipy.linalg import eigvalsh

import toise

signals = np.random.default_rng(0).standard_normal((300, 8, 30))
labels = np.arange(len(signals)) % 2
signals[labels == 1, 0] *= 3
stack = signals @ signals.transpose(0, 2, 1)


def distance(a, b):
    return np.linalg.norm(np.log(eigvalsh(a, b)))


def test_neighbors_of_a_stack_are_those_of_the_affine_invariant_distance():
    model = toise.KNNClassifier(manifold="spd").fit(stack[3:], labels[3:])
    distances, rows = pickle.loads(pickle.dumps(model)).kneighbors(stack[:3], 5)
    expected = np.array([[distance(a, b) for b in stack[3:]] for a in stack[:3]])
    np.testing.assert_array_equal(rows, np.argsort(expected)[:, :5])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :5], rtol=1e-10)


def test_a_tangent_vector_is_as_long_as_the_distance_from_the_mean():
    model = toise.Tangent().fit(stack)
    expected = [distance(a, model.report_["mean"]) for a in stack[:5]]
    np.testing.assert_allclose(np.linalg.norm(model.transform(stack[:5]), axis=1), expected)


def test_a_weight_counts_as_copies_in_a_class_mean():
    weights = np.arange(40) % 3
    model = toise.CentroidClassifier(manifold="spd")
    weighted = model.fit(stack[:40], labels[:40], sample_weight=weights).kneighbors(stack, 2)[0]
    model.fit(stack[:40].repeat(weights, axis=0), labels[:40].repeat(weights))
    np.testing.assert_allclose(weighted, model.kneighbors(stack, 2)[0], rtol=1e-9)


def test_threads_change_no_result():
    found = []
    for threads in (1, 4):
        toise.configure(threads=threads)
        model = toise.Learner("kmeans{ manifold = 'spd', restarts = 2 }").fit(stack, labels)
        found.append(model.kneighbors(stack, 2)[0])
    np.testing.assert_array_equal(*found)
