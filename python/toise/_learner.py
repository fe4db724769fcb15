"""Estimators for any expression, and for a model file."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from . import _core, _data
from ._estimator import Estimator
from ._model import Model


class Learner(Estimator):
    """Any learner, written as on the command line, outside plugins too.

    Parameters
    ----------
    expression : str
        Such as "pipeline{ rgml{ loss = loss.tyler }, discriminant, knn }". No code is run.
    random_state : int, RandomState or None, default=1
        The seed.
    verbose : bool, default=False
        Shows progress on standard error.
    """

    _takes_weights = True

    def __init__(
        self, expression: str = "auto", *, random_state: Any = 1, verbose: bool = False
    ) -> None:
        self.expression = expression
        self.random_state = random_state
        self.verbose = verbose

    def _part(self) -> _core.Part:
        if not isinstance(self.expression, str):
            raise ValueError(f"expression must be a string, not {self.expression!r}")
        part = _core.parse(self.expression)
        if _core.unpack(part)[0] != "learner":
            raise ValueError(f"{self.expression} is not a learner")
        return part


class LoadedModel(Estimator):
    """A model from a file. It cannot be fitted again."""

    _finds_columns_by_name = True

    def _part(self) -> _core.Part:
        raise ValueError("a model from a file cannot be fitted again: make a new estimator")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._predicts_classes():
            tags.estimator_type = "classifier"
        return tags

    def _check_rows(self, X: Any) -> tuple[Any, int]:
        # As in a file, columns are found by name, and the others, such as the label, are skipped.
        if hasattr(self, "feature_names_in_") and (names := _data.names_of(X)):
            return self._read_table(X, names)
        # Without names, rows may have the columns that the fit left out, or lack them.
        schema = self._model.summary["schema"]
        if schema and np.ndim(X) == 2 and np.shape(X)[1] != self.n_features_in_:
            return _data.like_table(X, None, self._model.handle, schema)
        return super()._check_rows(X)

    @available_if(Estimator._predicts)
    def contributions(self, X: Any) -> NDArray[np.float64]:
        """For each row, how far each column of X moved its prediction, and last the baseline.

        A frame's columns may come in any order. Those that the model does not use get 0.
        """
        found: NDArray[np.float64] = super().contributions(X)
        own = self._column_names()
        partners = _data.partners(_data.names_of(X) or [], own)
        matched = {own[k] for k in partners if k is not None}
        used = _core.columns(self._model.handle)
        if not hasattr(self, "feature_names_in_") or not matched.issuperset(used):
            return found  # X was read by position.
        zeros = np.zeros(len(found))
        columns = [zeros if k is None else found[:, k] for k in partners]
        return np.column_stack([*columns, found[:, -1]])


def load_model(path: str | os.PathLike[str]) -> LoadedModel:
    """Opens a model that the command, Lua or `save` wrote."""
    return from_model(Model(_core.load(os.fsencode(path))))


def from_model(model: Model) -> LoadedModel:
    """An estimator that takes its columns from the model."""
    loaded = LoadedModel()
    names, schema = model.summary["features"], model.summary["schema"]
    loaded.n_features_in_ = model.summary["inputs"]
    if schema:
        used = _data.given_columns(schema)
        loaded.n_features_in_ = len(used)
        names = [schema["names"][j] for j in used] if schema.get("names") else None
    if names:
        loaded.__dict__["feature_names_in_"] = np.array(names, dtype=object)
    loaded._adopt(model, None)
    return loaded
