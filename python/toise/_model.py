"""A fitted model of the C library, applied to rows that have been checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core, _data, _row

# Rows that are sparse, or not doubles, are made dense this many numbers at a time.
BLOCK_NUMBERS = 2**22


def _blocks(rows: Any) -> Iterator[slice]:
    step = max(1, BLOCK_NUMBERS // rows.shape[1])
    return (slice(first, first + step) for first in range(0, rows.shape[0], step))


def _dense(rows: Any) -> Any:
    """An array or a sparse matrix as doubles in C order. A data set stays as it is."""
    if not hasattr(rows, "shape"):
        return rows
    return np.ascontiguousarray(rows.toarray() if sparse.issparse(rows) else rows, np.float64)


class Model:
    """It never changes, so threads may share it. It pickles as its model file."""

    was_given_y = False

    def __init__(self, handle: _core.Model) -> None:
        self.handle = handle
        self.summary = _core.summary(handle)
        self._last_reader: _row.RowReader | None = None

    def __reduce__(self) -> tuple[Callable[[bytes], Model], tuple[bytes], dict[str, bool]]:
        return _unpickle, (_core.to_bytes(self.handle),), {"was_given_y": self.was_given_y}

    def row_reader(self, names: list[str]) -> _row.RowReader:
        """For frames with these columns. The last one is kept, for the next query."""
        reader = self._last_reader
        if reader is None or reader.names != names:
            reader = self._last_reader = _row.RowReader(self.summary, names)
        return reader

    def ask(self, query: Callable[..., None], rows: Any, *results: NDArray[Any]) -> None:
        """Runs one of _core's queries on a data set, an array or a sparse matrix."""
        if not hasattr(rows, "shape") or (type(rows) is np.ndarray and rows.dtype == np.float64):
            query(self.handle, rows, *results)
            return
        for block in _blocks(rows):
            query(self.handle, _dense(rows[block]), *(result[block] for result in results))

    def ask_pairs(self, query: Callable[..., None], a: Any, b: Any, count: int) -> _core.Doubles:
        """Runs a query on row i of a and row i of b, for each i."""
        answers = np.empty(count)
        if not hasattr(a, "shape") or not hasattr(b, "shape"):
            query(self.handle, _dense(a), answers, _dense(b))
            return answers
        for rows in _blocks(a):
            query(self.handle, _dense(a[rows]), answers[rows], _dense(b[rows]))
        return answers

    def transform(self, rows: Any, count: int) -> _core.Doubles:
        result = np.empty((count, self.summary["outputs"]))
        if type(rows) is not np.ndarray and sparse.issparse(rows) and not _data.has_gaps(rows):
            _core.transform_data(self.handle, _data.lend(rows, None), result)
        else:
            self.ask(_core.transform, rows, result)
        return result


def _unpickle(content: bytes) -> Model:
    return Model(_core.from_bytes(content))
