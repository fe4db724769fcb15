"""What an estimator does with its model, whether it fitted that or read it from a file."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import base
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _columns, _core, _data, _labels, _row
from ._model import Model


class Fitted(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, base.BaseEstimator):
    """Embeds, searches and compares rows with a model, and saves it."""

    classes_: NDArray[Any]
    report_: dict[str, Any]
    n_features_in_: int

    # Whether a frame may have its columns in any order, and others beside them.
    _finds_columns_by_name = False

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _adopt(self, model: Model, classes: NDArray[Any] | None) -> None:
        """Takes a model, and the values of its classes if they are known."""
        summary = model.summary
        schema = summary["schema"] or {}
        if summary["predicts"] and summary["classes"]:
            if classes is None:
                classes = _labels.decode(summary["classes"], schema.get("label_type"))
            self._labels, self._order = classes, np.argsort(classes)
            self.classes_ = self._labels[self._order]
        only_numbers = set("cHDTQ").isdisjoint(schema.get("roles", ""))
        self._takes_arrays = only_numbers and summary["inputs"] == self.n_features_in_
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
        if "_model" in fitted and "feature_names_in_" in fitted and _row.is_pandas_row(X):
            names = np.asarray(X.columns.values).tolist()  # pandas' own tolist is slower.
            if names == self.feature_names_in_.tolist() or (
                self._finds_columns_by_name and _data.names_of(X)
            ):
                reader, cells = self._model.row_reader(names), _row.cells_of(X, len(names))
                row = reader.features(cells)
                return reader.data(X, cells, self._model.handle) if row is None else row, 1
        return self._check_rows(X)

    def _check_rows(self, X: Any) -> tuple[Any, int]:
        """The same without its short cuts: a table always becomes a data set, with its ids."""
        check_is_fitted(self)
        X, shape = _data.flattened(_data.unmasked(X))
        if shape and shape != (wanted := self._model.summary["row_shape"]):
            fitted_on = f"matrices of shape {wanted}" if wanted[0] else "a table of two dimensions"
            raise ValueError(f"X has matrices of shape {shape}, but the fit was on {fitted_on}")
        if not self._takes_arrays or _data.is_table(X):
            if not _columns.is_frame(X) and np.ndim(X) != 2:
                check_array(X, dtype=None, input_name="X")  # It says how to reshape.
            validate_data(self, X, reset=False, skip_check_array=True)
            return self._read_table(X)
        # toise refuses NaN, with its row and column, unless the model fills gaps.
        rows = validate_data(
            self, X, reset=False, ensure_all_finite="allow-nan", **_data.AS_THEY_CAME
        )
        return _data.well_formed(rows), rows.shape[0]

    def _read_table(self, X: Any, names: list[str] | None = None) -> tuple[_core.Data, int]:
        """Without `names`, the columns are those of the fit, in their order."""
        if names is None and hasattr(self, "feature_names_in_"):
            names = self.feature_names_in_.tolist()
        return _data.like_table(X, names, self._model.handle, self._model.summary["schema"])

    def _side(self, documents: bool) -> Fitted:
        """The estimator that reads and maps queries, or documents."""
        check_is_fitted(self)
        handle = _core.documents(self._model.handle) if documents else None
        if handle is None:
            return self
        from ._learner import from_model  # That module needs this one.

        return from_model(Model(handle))

    def transform(self, X: Any, *, documents: bool = False) -> NDArray[np.float64]:
        """Embeds rows, so that the learned distance between them is Euclidean. After a fit on
        queries, the rows are queries unless `documents` is true."""
        side = self._side(documents) if documents else self
        rows, count = side._read_rows(X)
        return side._model.transform(rows, count)

    def kneighbors(self, X: Any, n_neighbors: int = 5, return_distance: bool = True) -> Any:
        """The distances to each row's nearest training rows, and their positions, nearest first."""
        rows, count = self._read_rows(X)
        distances = np.empty((count, max(n_neighbors, 0)))
        positions = np.empty(distances.shape, np.int64)
        self._model.ask(_core.neighbors, rows, distances, positions)
        return (distances, positions) if return_distance else positions

    def neighbor_ids(self, positions: ArrayLike) -> NDArray[np.object_]:
        """The ids of the rows that `kneighbors` gave, as strings. If the training rows had none,
        they are the rows' numbers in their file, from 1, as `toise neighbors` prints them."""
        check_is_fitted(self)
        name = functools.partial(_core.neighbor_id, self._model.handle)
        return np.asarray(np.frompyfunc(name, 1, 1)(positions), object)

    def _ask_pairs(self, query: Callable[..., None], a: Any, b: Any) -> NDArray[np.float64]:
        first, count = self._read_rows(a)
        second, other_count = self._side(documents=True)._read_rows(b)
        if count != other_count:
            raise ValueError(f"a has {count} rows and b has {other_count}: they must have as many")
        return self._model.ask_pairs(query, first, second, count)

    def distance(self, a: Any, b: Any) -> NDArray[np.float64]:
        """The learned distance between row i of a and row i of b, for each i."""
        return self._ask_pairs(_core.distance, a, b)

    def same(self, a: Any, b: Any) -> NDArray[np.float64]:
        """The probability that row i of a and row i of b match, for each i.

        The model must have been fitted or calibrated on `similar` pairs.
        """
        return self._ask_pairs(_core.same, a, b)

    def pair_distance(self, pairs: ArrayLike) -> NDArray[np.float64]:
        """The learned distance within each pair, for an array of shape (n, 2, features)."""
        check_is_fitted(self)
        both = _data.unmasked(_columns.as_array(pairs))
        if both.shape[2:] == self._model.summary["row_shape"]:
            both = both.reshape(*both.shape[:2], self.n_features_in_)
        if both.ndim != 3 or both.shape[1] != 2:
            raise ValueError(f"pairs must have the shape (n, 2, features), not {both.shape}")
        first, second = (self._read_side(both[:, side]) for side in (0, 1))
        return self._model.ask_pairs(_core.distance, first, second, len(both))

    def _read_side(self, rows: NDArray[Any]) -> _core.Doubles | _core.Data:
        """One row of each pair: the columns of the fit, or the features that were made of them."""
        is_like_fit = rows.shape[1] == self.n_features_in_
        if not _data.is_table(rows) and (self._takes_arrays or not is_like_fit):
            checked = check_array(rows, dtype=np.float64, ensure_all_finite="allow-nan")
            return np.array(checked, order="C")
        if not is_like_fit:
            raise ValueError(
                f"the rows must have {self.n_features_in_} columns, not {rows.shape[1]}"
            )
        return self._read_table(rows)[0]

    # ---- New models from this one, which stays as it is ----

    def _read_data(self, X: Any) -> tuple[_core.Data, int]:
        """A data set with its own copy of the rows, since a model may keep it; and their count."""
        rows, count = self._check_rows(X)
        if not hasattr(rows, "shape"):
            return rows, count
        own = _data.dense_doubles(rows) if _data.has_gaps(rows) else rows
        return _data.lend(own.copy(), None), count

    def _with_outcomes(
        self, data: _core.Data, count: int, y: ArrayLike, target: bool | None = None, **more: Any
    ) -> tuple[_core.Data, NDArray[Any] | None]:
        """The data with y as their labels or their targets; and the classes, if they are labels."""
        outcome = _labels.read(y)
        check_consistent_length(np.empty(count), outcome.values)
        if self._model.summary["predicts"]:
            target = not hasattr(self, "classes_")
        elif target is None:
            target = _labels.has_fractions(outcome)
        if target:
            return _data.supervise(data, targets=_labels.to_targets(outcome), **more), None
        classes, labels, names = _labels.to_classes(outcome)
        return _data.supervise(data, labels=labels, names=names, **more), classes

    def _with_model(self, handle: _core.Model, classes: NDArray[Any] | None = None) -> Self:
        """A copy of the estimator around another model, which may have these classes too."""
        other, model = copy.copy(self), Model(handle)
        model.was_given_y = self._model.was_given_y
        known = self._labels if hasattr(self, "classes_") else None
        other.__dict__.pop("classes_", None)
        other._adopt(model, _labels.select(model.summary["classes"] or [], known, classes))
        return other

    def with_rows(self, X: Any, y: ArrayLike | None = None, *, target: bool | None = None) -> Self:
        """An estimator that also searches the rows of X, in the same distance.

        Parameters
        ----------
        y : their labels, which may be of new classes, or their targets. A model that predicts
            needs them. One that only embeds then predicts by its nearest rows.
        target : whether y holds targets, for a model that only embeds. By default, if it has
            fractions.
        """
        data, count = self._side(documents=True)._read_data(X)
        if y is None:
            return self._with_model(_core.with_rows(self._model.handle, data))
        data, classes = self._with_outcomes(data, count, y, target)
        return self._with_model(_core.with_rows(self._model.handle, data), classes)

    def calibrate(self, X: Any, *, similar: ArrayLike, dissimilar: ArrayLike | None = None) -> Self:
        """An estimator whose `same` is fitted to these pairs of row positions, of shape (n, 2)."""
        data = _data.supervise(self._read_data(X)[0], similar=similar, dissimilar=dissimilar)
        return self._with_model(_core.calibrate(self._model.handle, data))

    def without_classifier(self) -> Self:
        """An estimator with the same distance, without the final classifier and its rows."""
        check_is_fitted(self)
        return self._with_model(_core.without_classifier(self._model.handle))

    # ---- Files ----

    def export(self, path: str | os.PathLike[str], *, documents: bool = False) -> None:
        """Writes a linear model's map as the arrays L, b and normalize of a .npz.

        A row x maps to x @ L + b, which is then scaled to length 1 if normalize is true.
        After a fit on queries that is their map, unless `documents` is true.
        """
        _core.export(self._side(documents)._model.handle, os.fsencode(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that the command, Lua and toise.load_model read.

        If holds_rows_ is true, it holds training rows: share it only as you would the data.
        """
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
    def holds_rows_(self) -> bool:
        """Whether the model, and so its file and its pickle, holds training rows."""
        check_is_fitted(self)
        return self._model.summary["holds_rows"]

    @property
    def validation_(self) -> dict[str, Any] | None:
        """What the fit predicted for training rows that it had left out, if it left any out."""
        record: dict[str, Any] | None = self._attribute(_core.validation)
        return record

    @property
    def components_(self) -> NDArray[np.float64]:
        """L, of shape (outputs, features), for a linear model: transform(X) is X @ L.T + offset_,
        with each row then scaled to length 1 if normalize_ is true."""
        return np.ascontiguousarray(self._attribute(_core.components)[0].T)

    @property
    def offset_(self) -> NDArray[np.float64]:
        """What a linear model adds to each embedded row."""
        return np.array(self._attribute(_core.components)[1][0])

    @property
    def normalize_(self) -> bool:
        """Whether a linear model ends by scaling each embedded row to length 1."""
        return bool(self._attribute(_core.components)[2])

    def get_mahalanobis_matrix(self) -> NDArray[np.float64]:
        """M = L.T @ L, for a linear model that does not normalize."""
        return np.asarray(self._attribute(_core.metric))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the effect on the predictions, or for a model that only embeds,
        of the distance between rows. They sum to 1."""
        shares = self._attribute(_core.importances)
        given = list(getattr(self, "feature_names_in_", ()))
        names = given if given and all(given) else self._column_names()
        return np.array([shares.get(name, 0) for name in names], dtype=np.float64)

    def _column_names(self) -> list[str]:
        """What the library calls each column of X. It may have left some out, such as ids."""
        summary = self._model.summary
        schema = summary["schema"]
        names = schema.get("names") if schema else summary["features"]
        columns = _data.given_columns(schema) if schema else range(self.n_features_in_)
        return [(names and names[j]) or f"x{j + 1}" for j in columns]
