"""Reads a pandas frame of one row, as a service gets it for each request. Taking that frame apart by
columns, as a batch is, would cost several times as much as the prediction."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np

from . import _cells, _columns, _core, _data

# The major versions of pandas whose private layout in blocks is known. Others use to_numpy.
KNOWN_LAYOUTS = ("2", "3")

# A text with any other character is no number, so the library takes it as it is spelled.
NUMBER_CHARACTERS = "0123456789+-.eE"

# Stands for a cell that has to be read with its column, such as a time.
UNREAD = object()


def is_pandas_row(table: Any) -> bool:
    """Whether it is a pandas frame of one row."""
    return type(table) is getattr(sys.modules.get("pandas"), "DataFrame", None) and len(table) == 1


@functools.cache
def _has_known_layout() -> bool:
    return sys.modules["pandas"].__version__.partition(".")[0] in KNOWN_LAYOUTS


def _cell_of_array(array: Any) -> Any:
    """The one item of an array that is pandas' own, such as of categories or strings."""
    if getattr(array.dtype, "storage", None) == "pyarrow":
        return array.__arrow_array__()[0].as_py()
    cell = array[0]
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind in "biuf" else cell


def _cells_of_blocks(frame: Any, count: int) -> list[Any]:
    cells = [UNREAD] * count
    for block in frame._mgr.blocks:
        values, place = block.values, block.mgr_locs.indexer
        if type(values) is np.ndarray and values.dtype.kind in "fiubO":
            own = values.ravel().tolist()
        elif values.ndim == 1:
            own = [_cell_of_array(values)]
        else:
            continue
        if type(place) is slice:
            cells[place] = own
        else:
            for j, cell in zip(place.tolist(), own):
                cells[j] = cell
    return cells


def cells_of(frame: Any, count: int) -> list[Any]:
    """The row's `count` cells, as Python's own numbers and strings where they are such."""
    if _has_known_layout():
        try:
            return _cells_of_blocks(frame, count)
        except AttributeError:
            pass
    return list(frame.to_numpy(object)[0].tolist())


def _number(cell: Any) -> float | None:
    """What a cell is in a column of numbers, or None if it takes more than a glance."""
    kind = type(cell)
    if (kind is float or kind is int or kind is bool) and abs(cell) <= _cells.EXACT_INTEGERS:
        return float(cell)
    return np.nan if _is_gap(cell) else None


def _is_gap(cell: Any) -> bool:
    kind = type(cell)
    return cell is None or (kind is float and cell != cell) or kind.__name__ == "NAType"


def _level(cell: Any) -> str | None:
    """The same in a column of categories: the name that _cells.to_texts gives, and "" for a gap."""
    kind = type(cell)
    if kind is str or kind is int or kind is bool:
        return str(cell)
    if kind is float and cell.is_integer():
        return str(int(cell))
    return "" if _is_gap(cell) else None


class RowReader:
    """Reads the rows of frames that have these columns, for one model."""

    def __init__(self, summary: _core.Summary, names: list[str]) -> None:
        self.names = names
        self._inputs = summary["inputs"]
        self._roles = _data.query_roles(summary["schema"], names, len(names))
        self._plan = self._make_plan(summary)

    def _make_plan(self, summary: _core.Summary) -> list[Any] | None:
        """For each column that the model reads: its position, its role, its first feature, and the
        feature of each of its levels. None unless all are there, as numbers or categories."""
        schema = summary["schema"] or {"names": summary["features"], "roles": "n" * self._inputs}
        own, positions = schema.get("names"), {name: j for j, name in enumerate(self.names)}
        if not own or len(set(own)) < len(own) or len(positions) < len(self.names):
            return None
        plan, first = [], 0
        for k in _data.feature_columns(schema):
            if own[k] not in positions or schema["roles"][k] not in "ncH":
                return None
            role, levels = self._roles[positions[own[k]]]
            features = {level: first + i for i, level in enumerate(levels or ())}
            plan.append((positions[own[k]], role, first, features))
            first += len(levels) if role == "c" else 1
        return plan if first == self._inputs else None

    def features(self, cells: list[Any]) -> _core.Doubles | None:
        """The model's inputs, as the library's table builder would write them. None if a cell needs
        that builder: a date, a text, a number in a string, or a level that is new or respelled."""
        if self._plan is None:
            return None
        row = np.zeros(self._inputs)
        for j, role, first, features in self._plan:
            cell = cells[j]
            if role == "n":
                is_plain = type(cell) is float and cell - cell == 0  # It is finite.
                if not is_plain and (cell := _number(cell)) is None:
                    return None
                row[first] = cell
            elif (level := cell if type(cell) is str else _level(cell)) is None:
                return None
            elif not level:
                row[first : first + (len(features) if role == "c" else 1)] = np.nan
            elif level in features:
                row[features[level]] = 1
            elif level != level.strip():
                return None
            elif role == "H" and (level is not cell or level.strip(NUMBER_CHARACTERS)):
                if (code := _core.cell_hash(level)) is None:
                    return None
                row[first] = code
            else:
                return None
        return row[None]

    def data(self, frame: Any, cells: list[Any], model: _core.Model) -> _core.Data:
        """Any row, through the table builder. Plain cells go as they are, without an array."""
        given: list[Any] = []
        for j, (cell, (role, levels)) in enumerate(zip(cells, self._roles)):
            plain = cell if type(cell) is str else _number(cell) if role == "n" else None
            if plain is None and role != "n" and (level := _level(cell)) is not None:
                plain = level if not level or role in "Hdi" or level in (levels or ()) else None
            if plain is None:
                given.append(_data.query_cells(_columns.column_of(frame.iloc[:, j]), role, levels))
            else:
                given.append(plain)
        return _data.like_cells(1, given, self.names, model)
