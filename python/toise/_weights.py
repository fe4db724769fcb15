"""The parameter sample_weight."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core


def read(sample_weight: ArrayLike | None, rows: int) -> _core.Doubles | None:
    """A weight for each row. One number stands for all."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have the shape ({rows},), not {weights.shape}")
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))) > 0:
        raise ValueError(
            f"sample_weight[{wrong[0]}] is {weights[wrong[0]]}: a weight must be finite, and not "
            "negative"
        )
    if not weights.any():
        raise ValueError("the weights in sample_weight are all zero")
    return np.array(weights, order="C")


class ShownIfHonoured:
    """A method whose signature has sample_weight only where the estimator can honour it.

    scikit-learn reads the signature to decide whether to pass weights. Those that are passed all
    the same reach the library, which says why it refuses them.
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        @functools.wraps(method)
        def plain(*arguments: Any, **named: Any) -> Any:
            try:
                return method(*arguments, **named)
            except ValueError as error:
                if named.get("sample_weight") is None or "cannot honour" not in str(error):
                    raise
                raise ValueError(f"sample_weight is refused: {error}") from None

        signature = inspect.signature(method)
        others = [p for name, p in signature.parameters.items() if name != "sample_weight"]
        vars(plain)["__signature__"] = signature.replace(parameters=others)
        self._weighted, self._plain = method, plain

    def __get__(self, estimator: Any, owner: Any) -> Any:
        honours = owner._takes_weights and (estimator is None or estimator._honours_weights())
        return (self._weighted if honours else self._plain).__get__(estimator, owner)
