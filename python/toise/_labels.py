"""Labels, targets and groups: reading them in their own type, and giving that type back."""

from __future__ import annotations

import numbers
import re
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _cells, _columns, _core
from ._columns import Column

# What `type_name` can give. A model file is not trusted to name any other type.
TYPE_NAMES = re.compile(r"str|int|[<>|]([biuf]\d\d?|U\d{1,4}|M8\[(D|[mun]?s)\])")

# As in a file, so few different amounts are classes.
FEW_NUMBERS = 10


def _narrow(objects: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all truths, all integers or all numbers become an array of that type."""
    if all(isinstance(value, bool | np.bool_) for value in objects):
        return objects.astype(bool)
    if all(isinstance(value, numbers.Integral) for value in objects):
        try:
            return np.array([int(value) for value in objects], np.int64)
        except OverflowError:
            return objects
    if all(isinstance(value, numbers.Real | Decimal) for value in objects):
        return objects.astype(np.float64)
    return objects


def read(given: Any, what: str = "y") -> Column:
    """A value for each row, none of which may be a gap."""
    text_type = None
    if _columns.is_series(given):
        column = _columns.column_of(given)
    elif _columns.is_frame(given):
        column_or_1d(np.empty(given.shape), warn=True)  # It checks only the shape.
        column = _columns.columns_of(given)[0]
    else:
        plain = column_or_1d(np.asarray(given), warn=True)
        text_type = plain.dtype if plain.dtype.kind == "U" else None
        column = _columns.column_of(_columns.as_array(given).ravel())
    values = column.values
    is_object = values.dtype.kind == "O"
    gaps = np.array([_cells.is_gap(v) for v in values], bool) if is_object else values != values
    gap_rows = np.flatnonzero(column.spread(gaps, True))
    if len(gap_rows) > 0:
        raise ValueError(f"Input {what} contains NaN or another gap, in row {gap_rows[0] + 1}")
    if is_object:
        values = values.astype(text_type) if text_type else _narrow(values)
    values = values if column.positions is None else values[column.positions]
    if values.dtype.kind in "fc":
        check_array(values, ensure_2d=False, dtype=None, input_name=what)
    return Column(values, is_categorical=column.is_categorical)


def _read_quantities(y: Column) -> NDArray[np.float64]:
    """Texts such as "$1,200" or "74 bhp", read as a file's target is."""
    rows = len(y.values)
    cells: list[Any] = [_cells.to_texts(y), np.zeros(rows)]
    options = {"target": 1, "missing": "error"}
    return np.frombuffer(_core.targets(_core.table(rows, cells, ["y", "x"], options, None)))


def has_quantities(y: Column) -> bool:
    """Whether y has many different texts, which are all numbers with a unit or grouped digits."""
    if y.values.dtype.kind not in "OU" or y.is_categorical:
        return False
    distinct = set(map(str, y.values))
    if len(distinct) <= FEW_NUMBERS or all(map(_cells.NUMBER.fullmatch, distinct)):
        return False
    try:
        _read_quantities(y)
    except ValueError:
        return False
    return True


def to_targets(y: Column) -> NDArray[np.float64]:
    if y.values.dtype.kind == "M":
        raise ValueError("y holds dates, which are no targets: give the time since some start")
    is_text = y.values.dtype.kind in "OU"
    targets = _read_quantities(y) if is_text else _cells.to_numbers(y)
    check_array(targets, ensure_2d=False, input_name="y")
    return targets


def _encode(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32], list[str]]:
    """The distinct values in order, each row's position among them, and their names."""
    try:
        distinct, codes = np.unique(values, return_inverse=True)
    except TypeError:
        kinds = sorted({type(value).__name__ for value in values})
        raise ValueError(f"labels and groups must be of one type that sorts, not {kinds}") from None
    return distinct, codes.astype(np.int32), [_cells.name(value) for value in distinct]


def to_classes(y: Column) -> tuple[NDArray[Any], NDArray[np.int32], list[str]]:
    """The classes, each row's position among them, and their names. Fractions are refused."""
    if y.values.dtype.kind == "f" and not y.is_categorical:
        check_classification_targets(y.values)
    return _encode(y.values)


def has_fractions(y: Column) -> bool:
    """Whether y can only hold targets: durations, or numbers that are not whole."""
    kind = y.values.dtype.kind
    return not y.is_categorical and (kind == "m" or (kind == "f" and bool((y.values % 1).any())))


def select(
    names: list[str], old: NDArray[Any] | None, new: NDArray[Any] | None
) -> NDArray[Any] | None:
    """The classes with these names, from a model's own and then from those of added rows."""
    known = [classes for classes in (old, new) if classes is not None]
    if not known:
        return None
    values = {_cells.name(value): value for classes in reversed(known) for value in classes}
    if not set(names) <= values.keys():
        return None
    chosen = [values[name] for name in names]
    if len({isinstance(value, str) for value in chosen}) > 1:
        raise ValueError(f"y has labels such as {chosen[-1]!r}, but the model has {chosen[0]!r}")
    has_objects = any(classes.dtype == object for classes in known)
    return _narrow(np.fromiter(chosen, object)) if has_objects else np.array(chosen)


def to_outcome(y: Column) -> NDArray[np.float64]:
    """A number for each row, before it is known whether y holds targets or labels."""
    if y.values.dtype.kind in "biufm":
        return to_targets(y)
    return _encode(y.values)[1].astype(np.float64)


def encode_groups(groups: Any) -> tuple[NDArray[np.int32] | None, list[str] | None]:
    return (None, None) if groups is None else _encode(read(groups, "groups").values)[1:]


def type_name(classes: NDArray[Any]) -> str:
    """What a model file keeps of the type of its classes."""
    if TYPE_NAMES.fullmatch(classes.dtype.str):
        return classes.dtype.str
    return "int" if classes.dtype == object and isinstance(classes[0], numbers.Integral) else "str"


def _guess_type(names: list[str]) -> str:
    """The type of the classes of a model that Python did not fit."""
    if set(names) == {"False", "True"}:
        return "|b1"
    return "int" if all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names) else "str"


def decode(names: list[str], kind: Any) -> NDArray[Any]:
    """The classes of a model from a file, in the type that `type_name` gave, if any."""
    if not isinstance(kind, str) or not TYPE_NAMES.fullmatch(kind):
        kind = _guess_type(names)
    if kind == "str":
        return np.array(names, object)
    if kind == "|b1":
        return np.array([name == "True" for name in names])
    try:
        if kind == "int":
            return _narrow(np.array([int(name) for name in names], object))
        return np.array(names).astype(kind)
    except (TypeError, ValueError, OverflowError):
        # Rows with labels of another type may have been added since the fit.
        return np.array(names, object)
