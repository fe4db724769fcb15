"""What every estimator does: fit a learner of the C library, and apply its model."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import base, metrics
from sklearn.utils import ClassifierTags, Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core, _data, _parts
from ._model import Model


class Estimator(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, base.BaseEstimator):
    """A learner. It embeds rows, and predicts too if its model ends in a classifier.

    Attributes
    ----------
    classes_ : the labels, sorted, if it was fitted on labels and predicts them.
    report_ : what the learner said of the fit.
    """

    classes_: NDArray[Any]
    report_: dict[str, Any]
    n_features_in_: int
    random_state: Any
    verbose: bool

    # What y holds. With "either", fractions make it targets, unless the learner takes none.
    _y_holds: Literal["labels", "targets", "either"] = "either"

    def _part(self) -> _core.Part:
        raise NotImplementedError

    def _traits(self) -> set[str]:
        """The flags and slots of the learner and of those inside it, if its options are valid."""
        try:
            learners = list(_parts.learners_in(self._part()))
        except ValueError:
            return set()
        traits = {trait for learner in learners for trait in _parts.traits(learner)}
        return traits if _parts.fills_gaps(learners[0]) else traits - {"takes_missing"}

    def __sklearn_tags__(self) -> Tags:
        tags, traits = super().__sklearn_tags__(), self._traits()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = "takes_missing" in traits
        tags.target_tags.required = tags.target_tags.required or "needs_labels" in traits
        if self._predicts_classes():
            tags.classifier_tags = ClassifierTags()
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    # ---- Fitting ----

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        similar: ArrayLike | None = None,
        dissimilar: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
    ) -> Self:
        """Learns from the rows of an array, a sparse matrix or a data frame.

        Parameters
        ----------
        y : a label or a target for each row.
        groups : a group for each row. The folds inside a learner keep each group whole.
        similar, dissimilar : pairs of row positions, of shape (n, 2), in place of y.
        triplets : the positions of an anchor, a nearer row and a farther one, of shape (n, 3).
        """
        for name in ("_model", "classes_"):
            self.__dict__.pop(name, None)
        learner, traits = self._part(), self._traits()
        if y is None and similar is None and triplets is None and "needs_labels" in traits:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        data = self._read_training_rows(X, "takes_missing" in traits)
        rows, has_gaps, schema = _core.inspect(data)
        if has_gaps and "takes_missing" not in traits:
            learner = _core.part("learner", "pipeline", ["impute", learner])
        check_consistent_length(np.empty(rows), y, groups)
        targets, classes, labels, names = self._read_y(y, traits)
        group_codes, group_names = _data.encode_groups(groups)
        data = _core.supervise(
            data,
            labels,
            names,
            group_codes,
            group_names,
            targets,
            _data.tuples(similar, "similar", 2, rows),
            _data.tuples(dissimilar, "dissimilar", 2, rows),
            _data.tuples(triplets, "triplets", 3, rows),
        )
        progress = _parts.show_progress if self.verbose else None
        model = Model(_core.fit(learner, data, _parts.to_seed(self.random_state), progress))
        self._adopt(model, classes if model.summary["classes"] == names else None)
        return self

    def _read_training_rows(self, X: Any, allow_nan: bool) -> _core.Data:
        if _data.is_frame(X) and min(X.shape) > 0 and (self._infers() or not _data.is_plain(X)):
            validate_data(self, X, skip_check_array=True)
            return _data.from_table(X)
        # toise looks at every number itself, so only a fault is worth a second look.
        rows = validate_data(
            self, X, ensure_all_finite=False, ensure_min_samples=2, **_data.AS_THEY_CAME
        )
        try:
            data = _data.lend(rows, _data.names_of(X))
            if allow_nan or not _core.inspect(data)[1]:
                return data
        except ValueError:
            pass
        finite = "allow-nan" if allow_nan else True
        check_array(rows, accept_sparse=True, ensure_all_finite=finite, input_name="X")
        # Only dense doubles can have gaps.
        dense = _data.well_formed(rows).toarray() if hasattr(rows, "toarray") else rows
        return _data.lend(dense.astype(np.float64), _data.names_of(X))

    def _infers(self) -> bool:
        """Whether even a frame of numbers is searched for ids."""
        return _core.unpack(self._part())[1] == "auto"

    def _read_y(self, y: Any, traits: set[str]) -> tuple[Any, Any, Any, Any]:
        """The targets; or the classes, each row's position among them, and their names."""
        if y is None or (np.asarray(y).ndim > 1 and "needs_labels" not in traits):
            return None, None, None, None
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        may_be_targets = "takes_targets" in traits or "needs_labels" not in traits
        if self._y_holds == "targets" or (
            self._y_holds == "either" and may_be_targets and type_of_target(y) == "continuous"
        ):
            return check_array(y, ensure_2d=False, dtype=np.float64, order="C"), None, None, None
        if self._y_holds == "labels" or type_of_target(y) == "continuous":
            check_classification_targets(y)
        return None, *_data.encode(y)

    def _adopt(self, model: Model, classes: NDArray[Any] | None) -> None:
        """Takes a model, and the values of its classes if they are known."""
        summary = model.summary
        if summary["predicts"] and summary["classes"]:
            self._labels = _data.decode(summary["classes"]) if classes is None else classes
            self._order = np.argsort(self._labels)
            self.classes_ = self._labels[self._order]
        roles = summary["schema"]["roles"] if summary["schema"] else ""
        self._takes_arrays = "c" not in roles and summary["inputs"] == self.n_features_in_
        self._n_features_out = summary["outputs"]
        self.report_ = summary["report"]
        self._model = model

    # ---- Using the model ----

    def _read_rows(self, X: Any) -> tuple[Any, int]:
        """Checked rows for Model.ask, and their count."""
        fitted = vars(self)
        if (
            type(X) is np.ndarray
            and "_model" in fitted
            and "feature_names_in_" not in fitted
            and self._takes_arrays
            and X.dtype == np.float64
            and X.ndim == 2
            and X.shape[1] == self.n_features_in_
            and X.size > 0
            and X.flags.c_contiguous
            and X.flags.aligned
        ):
            return X, len(X)  # scikit-learn's checks would take longer than the prediction.
        check_is_fitted(self)
        if not self._takes_arrays or (_data.is_frame(X) and self._model.summary["schema"]):
            validate_data(self, X, reset=False, skip_check_array=True)
            names = fitted["feature_names_in_"].tolist() if "feature_names_in_" in fitted else None
            return _data.like_table(X, names, self._model.handle), len(X)
        # toise refuses NaN, with its row and column, unless the model fills gaps.
        rows = validate_data(
            self, X, reset=False, ensure_all_finite="allow-nan", **_data.AS_THEY_CAME
        )
        return _data.well_formed(rows), rows.shape[0]

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Embeds rows, so that the learned distance between them is Euclidean."""
        rows, count = self._read_rows(X)
        return self._model.transform(rows, count)

    def _predicts(self) -> bool:
        if hasattr(self, "_model"):
            return self._model.summary["predicts"]
        return self._y_holds != "either" or "predict" in self._traits()

    def _predicts_classes(self) -> bool:
        if hasattr(self, "_model"):
            return hasattr(self, "classes_")
        return self._y_holds != "targets" and self._predicts()

    @available_if(_predicts)
    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label, in the type that y had, or its number."""
        rows, count = self._read_rows(X)
        if "classes_" not in vars(self):
            numbers = np.empty(count)
            self._model.ask(_core.predict_numbers, rows, numbers)
            return numbers
        positions = np.empty(count, np.int32)
        self._model.ask(_core.predict, rows, positions)
        return self._labels[positions]

    @available_if(_predicts_classes)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability for each row, in the order of classes_."""
        rows, count = self._read_rows(X)
        probabilities = np.empty((count, len(self._labels)))
        self._model.ask(_core.probabilities, rows, probabilities)
        return probabilities[:, self._order]

    @available_if(_predicts)
    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of the labels, or the r2 of the numbers."""
        measure = metrics.accuracy_score if self._predicts_classes() else metrics.r2_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def kneighbors(self, X: Any, n_neighbors: int = 5, return_distance: bool = True) -> Any:
        """The distances to each row's nearest training rows, and their positions, nearest first."""
        rows, count = self._read_rows(X)
        distances = np.empty((count, max(n_neighbors, 0)))
        positions = np.empty(distances.shape, np.int64)
        self._model.ask(_core.neighbors, rows, distances, positions)
        return (distances, positions) if return_distance else positions

    def pair_distance(self, pairs: ArrayLike) -> NDArray[np.float64]:
        """The learned distance within each pair, for an array of shape (n, 2, features)."""
        check_is_fitted(self)
        both = check_array(pairs, dtype=np.float64, allow_nd=True, ensure_all_finite="allow-nan")
        if both.ndim != 3 or both.shape[1] != 2:
            raise ValueError(f"pairs must have the shape (n, 2, features), not {both.shape}")
        distances = np.empty(len(both))
        _core.distance(self._model.handle, both[:, 0].copy(), distances, both[:, 1].copy())
        return distances

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that the command, Lua and toise.load_model read."""
        check_is_fitted(self)
        _core.save(self._model.handle, os.fsencode(path))

    # ---- What the model holds ----

    def _attribute(self, getter: Callable[[_core.Model], Any]) -> Any:
        """What a model lacks is an AttributeError, so that hasattr works."""
        check_is_fitted(self)
        try:
            return getter(self._model.handle)
        except ValueError as error:
            raise AttributeError(str(error)) from None

    @property
    def components_(self) -> NDArray[np.float64]:
        """L, of shape (outputs, features), for a linear model: transform(X) is X @ L.T + offset_."""
        return np.ascontiguousarray(self._attribute(_core.components)[0].T)

    @property
    def offset_(self) -> NDArray[np.float64]:
        """What a linear model adds to each embedded row. It changes no distance."""
        return np.array(self._attribute(_core.components)[1][0])

    def get_mahalanobis_matrix(self) -> NDArray[np.float64]:
        """M = L.T @ L, for a linear model."""
        components = self.components_
        return components.T @ components

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the learned distance. They sum to 1."""
        shares = self._attribute(_core.importances)
        names = vars(self).get("feature_names_in_")
        if names is None:
            names = [f"x{j + 1}" for j in range(self.n_features_in_)]
        return np.array([shares.get(name, 0) for name in names], dtype=np.float64)


class Classifier(base.ClassifierMixin, Estimator):
    """A learner that predicts labels."""

    _y_holds = "labels"


class Regressor(base.RegressorMixin, Estimator):
    """A learner that predicts numbers."""

    _y_holds = "targets"
