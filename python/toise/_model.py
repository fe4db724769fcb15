"""A fitted model of the C library, applied to rows that have been checked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core, _data

# Rows that are sparse, or not doubles, are made dense this many numbers at a time.
BLOCK_NUMBERS = 2**22


class Model:
    """It never changes, so threads may share it. It pickles as its model file."""

    def __init__(self, handle: _core.Model) -> None:
        self.handle = handle
        self.summary = _core.summary(handle)

    def __reduce__(self) -> tuple[Callable[[bytes], Model], tuple[bytes]]:
        return _unpickle, (_core.to_bytes(self.handle),)

    def ask(self, query: Callable[..., None], rows: Any, *results: NDArray[Any]) -> None:
        """Runs one of _core's queries on a data set, an array or a sparse matrix."""
        if not hasattr(rows, "shape") or (type(rows) is np.ndarray and rows.dtype == np.float64):
            query(self.handle, rows, *results)
            return
        step = max(1, BLOCK_NUMBERS // rows.shape[1])
        for first in range(0, rows.shape[0], step):
            block = rows[first : first + step]
            dense = block.toarray() if sparse.issparse(block) else block
            pieces = (result[first : first + step] for result in results)
            query(self.handle, np.ascontiguousarray(dense, np.float64), *pieces)

    def transform(self, rows: Any, count: int) -> _core.Doubles:
        result = np.empty((count, self.summary["outputs"]))
        if type(rows) is not np.ndarray and sparse.issparse(rows) and not _data.has_gaps(rows):
            _core.transform_data(self.handle, _data.lend(rows, None), result)
        else:
            self.ask(_core.transform, rows, result)
        return result


def _unpickle(content: bytes) -> Model:
    return Model(_core.from_bytes(content))
