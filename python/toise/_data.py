"""Turns arrays, sparse matrices, data frames and labels into toise's data sets."""

from __future__ import annotations

import numbers
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from . import _core

# What check_array is told of rows that toise reads as they are.
AS_THEY_CAME: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32, np.float16],
    "order": "C",
}


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and hasattr(table, "dtypes")


def names_of(table: Any) -> list[str] | None:
    """A frame's column names. As in scikit-learn, only strings count."""
    names = list(table.columns) if is_frame(table) else []
    return names if names and all(isinstance(name, str) for name in names) else None


def feature_columns(schema: dict[str, Any]) -> list[int]:
    """The positions of a table's columns that became numbers or categories."""
    return [position for position, role in enumerate(schema["roles"]) if role in "nc"]


def well_formed(rows: Any) -> Any:
    """An aligned array, or a sparse matrix whose indices are in range and not repeated."""
    if not sparse.issparse(rows):
        return np.require(np.asarray(rows), requirements=["C", "A"])
    # It is copied, so that a later change to its indices cannot send a model out of bounds.
    rows = sparse.csr_array(rows, copy=True)
    rows.check_format()
    rows.sum_duplicates()
    return rows


def lend(rows: Any, names: list[str] | None) -> _core.Data:
    """A data set that borrows an array or a sparse matrix."""
    rows = well_formed(rows)
    if not sparse.issparse(rows):
        return _core.rows(rows, names)
    starts, indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    return _core.rows(rows.data, names, starts, indices, rows.shape[1])


def _columns(table: Any) -> list[Any]:
    if hasattr(table, "iloc"):
        return [column for _, column in table.items()]
    if is_frame(table):
        return [table[name] for name in table.columns]
    return list(check_array(table, dtype=object, ensure_all_finite=False).T)


def _cells(column: Any) -> _core.Doubles | list[str]:
    """A column as numbers, in which NaN is a gap, or as texts, in which "" is."""
    values = np.asarray(column)
    if values.dtype.kind in "biuf":
        cells = np.ascontiguousarray(values, dtype=np.float64)
    elif values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    else:
        gaps = column.isna() if hasattr(column, "isna") else [v is None or v != v for v in values]
        known = [None if gap else value for value, gap in zip(values, gaps, strict=True)]
        if not all(value is None or isinstance(value, numbers.Real) for value in known):
            return ["" if value is None else str(value) for value in known]
        cells = np.array(known, dtype=np.float64)
    if np.isinf(cells).any():
        raise ValueError("Input X contains infinity or a value too large for dtype('float64').")
    return cells


def _is_categorical(column: Any) -> bool:
    return str(column.dtype).lower().startswith(("categor", "enum"))


def is_plain(frame: Any) -> bool:
    """Whether a frame holds only numbers, and so is an array with names."""
    arrays = (np.asarray(column) for column in _columns(frame))
    return not any(map(_is_categorical, _columns(frame))) and all(
        values.dtype.kind in "biuf" and not np.isnan(values).any() for values in arrays
    )


def from_table(frame: Any) -> _core.Data:
    """Reads a frame as the commands read a file, and warns of the columns that are no features."""
    columns = _columns(frame)
    categorical = [j + 1 for j, column in enumerate(columns) if _is_categorical(column)]
    options = {"infer": True, "label": False, "categorical": categorical or None}
    data = _core.table(len(frame), [_cells(column) for column in columns], names_of(frame), options)
    used = set(feature_columns(_core.inspect(data)[2] or {}))
    if unused := [name for j, name in enumerate(frame.columns) if j not in used]:
        warnings.warn(
            f"the columns {unused} hold ids, dates or free text, and are not used as features; "
            'to use one, give it the dtype "category"',
            _core.ToiseWarning,
            stacklevel=4,
        )
    return data


def like_table(table: Any, names: list[str] | None, model: _core.Model) -> _core.Data:
    """Reads rows into the features that a model was fitted on."""
    columns = [_cells(column) for column in _columns(table)]
    return _core.table(len(table), columns, names, {"infer": True, "label": False}, model)


def _name(value: Any) -> str:
    """A class as a file names it: 1.0 is "1"."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def encode(values: Any) -> tuple[NDArray[Any], NDArray[np.int32], list[str]]:
    """The distinct values in order, each row's position among them, and their names."""
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32), [_name(value) for value in distinct.tolist()]


def encode_groups(groups: Any) -> tuple[NDArray[np.int32] | None, list[str] | None]:
    return (None, None) if groups is None else encode(column_or_1d(groups))[1:]


def decode(names: list[str]) -> NDArray[Any]:
    """The classes of a model from a file: integers if all their names are."""
    try:
        whole = np.array(names).astype(np.int64)
    except (ValueError, OverflowError):
        return np.array(names, dtype=object)
    return whole if [str(value) for value in whole] == names else np.array(names, dtype=object)


def tuples(given: Any, name: str, width: int, rows: int) -> NDArray[np.int64] | None:
    """Pairs or triplets of row positions."""
    if given is None:
        return None
    array = np.asarray(given)
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold integer positions of rows, in the shape (n, {width})")
    if array.size and (array.min() < 0 or array.max() >= rows):
        raise ValueError(f"{name} names a row outside 0 to {rows - 1}")
    return np.ascontiguousarray(array, dtype=np.int64)
