"""Turns a column into what toise's table builder takes: numbers, or texts."""

from __future__ import annotations

import datetime
import numbers
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column

# Doubles hold every integer up to here.
EXACT_INTEGERS = 2**53

NUMBER = re.compile(r"[+-]?\d+(\.\d*)?(e[+-]?\d{1,3})?")
TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?)?")


def _seconds(durations: Any) -> Any:
    """Whole seconds and the rest are converted apart, so that every unit gives the same bits."""
    second = np.timedelta64(1, "s")
    with np.errstate(invalid="ignore"):
        whole, rest = np.divmod(durations, second)
    return whole + rest / second


def is_gap(value: Any) -> bool:
    """None, pandas.NA, NaN or NaT."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def name(value: Any) -> str:
    """A value as text, in which equal values are equal: 1.0 is "1", and a time has no unit."""
    if isinstance(value, str | bool | np.bool_):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, datetime.timedelta | np.timedelta64):
        exact = value.to_timedelta64() if hasattr(value, "to_timedelta64") else value
        return name(_seconds(np.timedelta64(exact)))
    if isinstance(value, datetime.date | np.datetime64):
        if getattr(value, "tzinfo", None):
            value = value.astimezone(datetime.UTC).replace(tzinfo=None)  # type: ignore[union-attr]
        exact = value.to_datetime64() if hasattr(value, "to_datetime64") else value
        return str(np.datetime_as_string(np.datetime64(exact), "auto"))
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, numbers.Real):
        return str(int(float(value))) if float(value).is_integer() else repr(float(value))
    return str(value)


def _meaning(text: str) -> Hashable:
    """What the spellings of one value share: True and 1.0, or (0, 30] and (0.0, 30.0]."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if NUMBER.fullmatch(text):
        return Decimal(text)
    if TIME.fullmatch(text):
        try:
            return name(np.datetime64(text))
        except ValueError:
            return text
    return re.sub(r"\.0\b", "", text)


def _respell(values: NDArray[Any], names: list[str], levels: list[str]) -> list[str]:
    """Gives each value that is not text the spelling that it has among a model's levels."""
    known = set(levels)
    if known.issuperset(names):
        return names
    spellings = {_meaning(level): level for level in levels}
    return [
        text if text in known or isinstance(value, str) else spellings.get(_meaning(text), text)
        for value, text in zip(values, names)
    ]


def _refuse_unreadable(values: NDArray[Any]) -> None:
    if values.dtype.kind == "O":
        values = np.array([v for v in values if isinstance(v, float | complex | np.inexact)])
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("Input X contains infinity or a value too large for dtype('float64').")


def to_numbers(column: Column) -> _core.Doubles:
    """A column of numbers, or of durations, in seconds. NaN is a gap."""
    values = _seconds(column.values) if column.values.dtype.kind == "m" else column.values
    return np.ascontiguousarray(column.spread(values, np.nan), np.float64)


def to_dates(column: Column) -> _core.Doubles | _core.Texts:
    """Times become their seconds since 1970. Anything else is read as a file's dates are."""
    if column.values.dtype.kind != "M":
        return to_texts(column)
    return to_numbers(column._replace(values=column.values - np.datetime64(0, "s")))


def to_texts(column: Column, levels: list[str] | None = None) -> _core.Texts:
    """The distinct texts, in which "" is a gap, and each row's position among them."""
    values, codes = column.values, np.arange(len(column.values))
    if values.dtype.kind != "O":
        values, codes = np.unique(values, return_inverse=True)
    if values.dtype.kind == "M":
        names = np.where(np.isnat(values), "", np.datetime_as_string(values, "auto")).tolist()
    else:
        names = ["" if is_gap(value) else name(value) for value in values]
    if levels:
        names = _respell(values, names, levels)
    return [*names, ""], column.spread(codes, len(names)).astype(np.int32)


def _has_long_integers(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "O":
        return any(isinstance(v, int | np.integer) and abs(int(v)) > EXACT_INTEGERS for v in values)
    if values.dtype.kind not in "iu" or len(values) == 0:
        return False
    return max(int(values.max()), -int(values.min())) > EXACT_INTEGERS


def count_codes(column: Column) -> int:
    """How many distinct values a column has, if they are codes; otherwise 0. Codes include
    integers so long, and so close together, that doubles would merge half of them."""
    if not _has_long_integers(column.values):
        return 0
    distinct = {int(v) for v in column.values.tolist() if isinstance(v, int | np.integer)}
    long = [value for value in distinct if abs(value) >= EXACT_INTEGERS]
    return len(distinct) if 2 * len(set(map(float, long))) <= len(long) else 0


def to_cells(column: Column, levels: list[str] | None = None) -> _core.Doubles | _core.Texts:
    """A column by its type. With `levels`, a model takes it as categories, whatever its type."""
    _refuse_unreadable(column.values)
    return to_any_cells(column, levels)


def to_any_cells(column: Column, levels: list[str] | None = None) -> _core.Doubles | _core.Texts:
    """The same without the check for infinite and complex numbers."""
    is_numeric = column.values.dtype.kind in "biufm" and not _has_long_integers(column.values)
    if is_numeric and not column.is_categorical and levels is None:
        return to_numbers(column)
    return to_texts(column, levels)
