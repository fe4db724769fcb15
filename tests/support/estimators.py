"""The estimators that the laws of the Python package are tested on."""

import toise

# The options that a learner cannot do without.
REQUIRED = {
    "Blend": {"learners": ["knn", "knn{ k = 1 }"]},
    "KMeans": {"k": 2},
    "Minimize": {"objective": "nca"},
    "Pipeline": {"stages": ["scale", "knn"]},
    "Tangent": {"manifold": "euclidean"},
    "Tune": {"candidates": ["knn", "knn{ k = 1 }"]},
}


def every_estimator():
    for name in dir(toise.learners):
        stem = name.removesuffix("Classifier").removesuffix("Regressor")
        if stem != "Shrink":  # It takes only covariance matrices.
            yield getattr(toise, name)(**REQUIRED.get(stem, {}))
    yield toise.Learner("pipeline{ rgml, discriminant }")
