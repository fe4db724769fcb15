"""Takes the columns out of pandas, polars, Arrow and NumPy, each by the type that it declares."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array


class Column(NamedTuple):
    """A column in NumPy's types: numbers, durations, times in UTC, or distinct objects."""

    values: NDArray[Any]
    # Each row's position in `values`, or -1 for a gap. None if there is a value for each row.
    positions: NDArray[Any] | None = None
    is_categorical: bool = False

    def spread(self, items: NDArray[Any], gap: Any) -> NDArray[Any]:
        """An item for each row, given one for each value."""
        return items if self.positions is None else np.append(items, gap)[self.positions]


def _with_gaps(present: Any, gaps: Any) -> Column:
    """The values of the rows that have one, and whether each row is a gap."""
    gaps = np.asarray(gaps)
    return Column(present, np.where(gaps, -1, np.cumsum(~gaps) - 1) if gaps.any() else None)


def _categories(levels: Column, codes: Any) -> Column:
    positions = np.append(levels.spread(np.arange(len(levels.values)), -1), -1)[codes]
    return Column(levels.values, positions, is_categorical=True)


def _objects(items: Any) -> NDArray[np.object_]:
    return np.fromiter(items, object)


def _from_objects(items: list[Any]) -> Column:
    """Objects declare no type, so they are grouped, and only the distinct ones are looked at."""
    if set(map(type, items)) <= {float, np.float64}:
        return Column(np.array(items, np.float64))
    try:
        distinct = dict.fromkeys(items)
    except TypeError:  # Cells such as lists cannot be hashed, and count as text.
        return _from_objects([item if item.__hash__ else str(item) for item in items])
    position = dict(zip(distinct, range(len(distinct))))
    return Column(_objects(distinct), np.fromiter(map(position.get, items), np.intp))


def _from_numpy(array: Any) -> Column:
    if isinstance(array, np.ma.MaskedArray):
        gaps = np.ma.getmaskarray(array)
        column = _from_numpy(array.data)
        positions = column.spread(np.arange(len(column.values)), -1)
        return Column(column.values, np.where(gaps, -1, positions))
    return Column(array) if array.dtype.kind in "biufcmM" else _from_objects(array.tolist())


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(series.to_numpy())
    if hasattr(dtype, "categories"):
        return _categories(_from_pandas(dtype.categories.to_series()), series.array.codes)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(series.array.__arrow_array__())
    if hasattr(dtype, "fill_value"):
        return _from_pandas(series.sparse.to_dense())
    if hasattr(dtype, "tz"):
        return _from_pandas(series.dt.tz_convert(None))
    if dtype.kind in "biuf":
        return _with_gaps(series.dropna().to_numpy(dtype.type), series.isna())
    codes, distinct = series.factorize()
    return Column(_objects(distinct.to_numpy(object)), codes)


def _from_arrow(array: Any) -> Column:
    types = sys.modules["pyarrow"].types
    if hasattr(array, "chunks"):
        array = array.combine_chunks()
    kind = array.type
    if types.is_dictionary(kind):
        codes = array.indices.cast("int64").fill_null(-1).to_numpy()
        return _categories(_from_arrow(array.dictionary), codes)
    if types.is_string(kind) or types.is_large_string(kind):
        coded = array.dictionary_encode()
        return Column(
            _objects(coded.dictionary.to_pylist()), coded.indices.fill_null(-1).to_numpy()
        )
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
    if is_number or types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind):
        return _with_gaps(array.drop_null().to_numpy(zero_copy_only=False), array.is_null())
    return _from_objects(array.to_pylist())


def _from_polars(series: Any) -> Column:
    kind = series.dtype.base_type().__name__
    if kind in ("String", "Categorical", "Enum"):
        texts = series.cast(str)
        codes = texts.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
        distinct = _objects(texts.drop_nulls().unique().sort().to_list())
        return Column(distinct, codes, is_categorical=kind != "String")
    is_number = (series.dtype.is_integer() or series.dtype.is_float()) and "128" not in kind
    if is_number or kind in ("Boolean", "Date", "Datetime", "Duration"):
        return _with_gaps(series.drop_nulls().to_numpy(), series.is_null().to_numpy())
    return _from_objects(series.to_list())


_READERS = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}


def _library(thing: Any) -> str | None:
    """Which of those libraries made an object. They are optional, so none is imported to ask."""
    packages = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    return next((package for package in packages if package in _READERS), None)


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and hasattr(table, "shape")


def is_series(column: Any) -> bool:
    return _library(column) is not None and not is_frame(column)


def column_names(frame: Any) -> list[Any]:
    if hasattr(frame.columns, "tolist"):  # pandas is slow to hand out the names one by one.
        return list(frame.columns.tolist())
    return list(frame.column_names if _library(frame) == "pyarrow" else frame.columns)


def column_of(series: Any) -> Column:
    """Reads a series, or an array of one dimension."""
    library = _library(series)
    if library == "pandas" and not hasattr(series, "iloc"):  # An index, or a bare array.
        series = sys.modules["pandas"].Series(series)
    return _READERS[library](series) if library else _from_numpy(np.asanyarray(series))


def as_array(items: Any) -> NDArray[Any]:
    """NumPy would turn a list of mixed types into texts or floats, so it becomes objects."""
    return np.array(items, object) if isinstance(items, list | tuple) else np.asanyarray(items)


def columns_of(table: Any) -> list[Column]:
    """Reads a frame, or anything else that has rows and columns."""
    if _library(table) == "pyarrow":
        return [column_of(column) for column in table.columns]
    if _library(table) == "pandas" and is_frame(table):
        # pandas is slow to hand out the columns of a wide frame one by one.
        if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in set(table.dtypes)):
            return [Column(values) for values in table.to_numpy(np.float64).T]
        return [column_of(column) for _, column in table.items()]
    if is_frame(table):
        return [column_of(table[name]) for name in table.columns]
    array = table.toarray() if sparse.issparse(table) else as_array(table)
    check_array(np.broadcast_to(0, array.shape), input_name="X")  # It checks only the shape.
    return [_from_numpy(column) for column in array.T]
