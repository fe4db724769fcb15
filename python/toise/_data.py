"""Turns arrays, sparse matrices and tables into toise's data sets."""

from __future__ import annotations

import collections
import os
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_consistent_length

from . import _cells, _columns, _core, _labels, _warnings

# What check_array is told of rows that toise reads as they are.
AS_THEY_CAME: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32, np.float16],
    "order": "C",
}

# Long integer codes are categories if they have this many rows each, on average; else they are ids.
ROWS_FOR_A_CODE = 10

# A schema has a letter for each column's role. These become features: numbers, categories as
# indicators and as hashes, dates, text, and quantities with units.
FEATURE_ROLES = "ncHDTQ"

OPTIONS_IN_PYTHON = {
    "`id`": 'pass id="name" or id=False',
    "`ignore`": "drop a column to ignore it",
    "`categorical`": 'give a column the dtype "category"',
    "`text`": 'pass text=["name"]',
    "`day_first`": "pass day_first=True or False",
}


def is_table(rows: Any) -> bool:
    """Whether rows are read by columns: a frame, or an array whose type is not a number's."""
    if _columns.is_frame(rows):
        return min(rows.shape) > 0 and not hasattr(rows, "sparse")
    if not isinstance(rows, list | tuple | np.ndarray):
        return False
    array = np.asarray(rows)
    if array.dtype.kind != "O":
        return array.dtype.kind not in "biufcV"
    # scikit-learn expects a TypeError for a cell such as a dict, which check_array raises.
    return all(kind.__hash__ for kind in set(map(type, array.flat)))


def unmasked(rows: Any) -> Any:
    """A masked cell is a gap."""
    if not isinstance(rows, np.ma.MaskedArray):
        return rows
    return np.where(rows.mask, np.nan, rows.data) if np.ma.is_masked(rows) else rows.data


def flattened(rows: Any) -> tuple[Any, tuple[int, ...] | None]:
    """Rows that are matrices as a table, and the shape of one; any others as they are, and None."""
    is_listed = isinstance(rows, list | tuple) and len(rows) > 0 and np.ndim(rows[0]) == 2
    if not is_listed and getattr(rows, "ndim", None) != 3:
        return rows, None
    for position, row in enumerate(rows if is_listed else ()):
        if np.shape(row) != np.shape(rows[0]):
            raise ValueError(
                f"X[{position}] has the shape {np.shape(row)}, but X[0] has {np.shape(rows[0])}"
            )
    stack = np.asarray(rows)
    count, height, width = stack.shape
    return stack.reshape(count, height * width), (height, width)


def names_of(table: Any) -> list[str] | None:
    """A frame's column names. As in scikit-learn, only strings count."""
    names = _columns.column_names(table) if _columns.is_frame(table) else []
    return names if names and all(isinstance(name, str) for name in names) else None


def feature_columns(schema: dict[str, Any]) -> list[int]:
    """The positions of a table's columns that became features."""
    return [position for position, role in enumerate(schema["roles"]) if role in FEATURE_ROLES]


def given_columns(schema: dict[str, Any]) -> list[int]:
    """The positions of the columns that stand for X: all of a frame, or a file's features."""
    roles = schema["roles"]
    return feature_columns(schema) if "l" in roles or "t" in roles else list(range(len(roles)))


def well_formed(rows: Any) -> Any:
    """An aligned array, or a sparse matrix whose indices are in range and not repeated."""
    if not sparse.issparse(rows):
        return np.require(np.asarray(rows), requirements=["C", "A"])
    # It is copied, so that a later change to its indices cannot send a model out of bounds.
    rows = sparse.csr_array(rows, copy=True)
    rows.check_format()
    rows.sum_duplicates()
    return rows


def has_gaps(rows: Any) -> bool:
    return bool(np.isnan(rows.data if sparse.issparse(rows) else rows).any())


def dense_doubles(rows: Any) -> _core.Doubles:
    """Rows as a dense array of doubles, the only storage in which toise accepts NaN."""
    return np.asarray(well_formed(rows).toarray() if sparse.issparse(rows) else rows, np.float64)


def lend(rows: Any, names: list[str] | None, shape: tuple[int, ...] | None = None) -> _core.Data:
    """A data set that borrows an array or a sparse matrix. Each row may be a matrix of `shape`."""
    rows = well_formed(rows)
    if not sparse.issparse(rows):
        return _core.rows(rows.reshape(len(rows), *shape) if shape else rows, names)
    starts, indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    return _core.rows(rows.data, names, starts, indices, rows.shape[1])


def _build(rows: int, cells: list[Any], names: Any, options: Any, *rest: Any) -> _core.Data:
    """Calls _core.table. An error that names options of toise.load also says what they are here."""
    try:
        return _core.table(rows, cells, names, {"label": False} | options, *rest)
    except ValueError as error:
        advice = [text for option, text in OPTIONS_IN_PYTHON.items() if option in str(error)]
        if not advice:
            raise
        raise ValueError(f"{error}. In Python: {'; '.join(advice)}") from None


def listed_columns(given: Any) -> list[Any]:
    """The columns that an option of `fit` names: none, one or several."""
    if given is None or isinstance(given, bool):
        return []
    return [given] if np.ndim(given) == 0 else list(given)


def _positions(names: list[Any], option: str, given: Any) -> list[int]:
    """The positions of those columns among a frame's names."""
    wanted = listed_columns(given)
    if absent := [name for name in wanted if name not in names]:
        raise ValueError(f"{option} names the column {absent[0]!r}, which X does not have")
    return [names.index(name) for name in wanted]


def _declared_role(column: _columns.Column, rows: int) -> str | None:
    """The option of toise.load that a column's type stands for, if any."""
    if column.is_categorical:
        return "categorical"
    if column.values.dtype.kind == "M":
        return None if np.isnat(column.values).all() else "dates"
    if codes := _cells.count_codes(column):
        return "categorical" if codes * ROWS_FOR_A_CODE <= rows else "ignore"
    return None


def from_table(table: Any, y: _columns.Column | None, given: dict[str, Any]) -> _core.Data:
    """Reads a table as the commands read a file, and warns of the columns that are no features.

    `given` has any of the options id, text, dates, day_first and time.
    """
    columns, rows = _columns.columns_of(table), len(table)
    names = _columns.column_names(table) if _columns.is_frame(table) else [*range(len(columns))]
    named = [j for j, name in enumerate(names) if isinstance(name, str) and name == given.get("id")]
    roles = [None if j in named else _declared_role(c, rows) for j, c in enumerate(columns)]
    options = dict(given)
    if time := _positions(names, "time", given.get("time")):
        if len(time) > 1:
            raise ValueError("time takes the name of one column, or False")
        options["time"] = time[0] + 1
        roles[time[0]] = None if columns[time[0]].values.dtype.kind != "M" else "dates"
    for role in "text", "dates":
        for j in _positions(names, role, given.get(role)):
            roles[j] = role
    for role in "text", "dates", "categorical", "ignore":
        options[role] = [j + 1 for j, own in enumerate(roles) if own == role] or None
    cells = [
        _cells.to_dates(column) if role == "dates" else _cells.to_cells(column)
        for column, role in zip(columns, roles)
    ]
    outcome = None if y is None else _labels.to_outcome(y)
    check_consistent_length(table, outcome)
    data = _build(rows, cells, names_of(table), options, outcome)
    used = set(feature_columns(_core.inspect(data)[2] or {}))
    if unused := [name for j, name in enumerate(names) if j not in used and j not in named]:
        _warnings.warn(
            f"the columns {unused} hold ids or nothing, and are not used as "
            'features; to use one, give it the dtype "category"'
        )
    return data


def query_cells(column: _columns.Column, role: str, levels: list[str] | None) -> Any:
    """A query's column, for a model that gave it this role."""
    if role == "D":
        return _cells.to_dates(column)
    if role not in FEATURE_ROLES:
        return _cells.to_any_cells(column)
    return _cells.to_cells(column, (levels or []) if role in "cHT" else None)


def _loose(name: str) -> str:
    return re.sub("[ .-]", "_", name).lower()


def partners(names: list[str], own: list[str]) -> list[int | None]:
    """The position in `own` of each name. As in the library, names that are left over match without
    their case, and whether their words are joined by blanks, dots, dashes or underscores."""
    found: list[int | None] = [None] * len(names)
    for key in str, _loose:
        if None not in found:
            break
        taken, free = set(found), collections.defaultdict(list)
        for k in reversed(range(len(own))):
            if k not in taken:
                free[key(own[k])].append(k)
        for j, name in enumerate(names):
            if found[j] is None and (candidates := free[key(name)]):
                found[j] = candidates.pop()
    return found


def query_roles(schema: dict[str, Any] | None, names: list[str] | None, count: int) -> list[Any]:
    """For each of a query's columns, its role in the model's schema, and its levels or None."""
    plain = ("n", None)
    if not schema:
        return [plain] * count
    remaining = iter(schema["levels"])
    roles = [(role, next(remaining) if role in "cQ" else None) for role in schema["roles"]]
    if names and schema.get("names"):
        return [("i", None) if k is None else roles[k] for k in partners(names, schema["names"])]
    unlabelled = [j for j, role in enumerate(schema["roles"]) if role not in "lt"]
    for layout in unlabelled, feature_columns(schema):
        if len(layout) == count:
            return [roles[j] for j in layout]
    return [plain] * count


def like_cells(
    rows: int,
    cells: list[Any],
    names: list[str] | None,
    like: _core.Model | _core.Data,
    **options: Any,
) -> _core.Data:
    """Reads columns into the features of a model, or of a data set. Gaps stay: the model fills
    them, or refuses them."""
    return _build(rows, cells, names, {"missing": "keep"} | options, None, like)


def like_table(
    table: Any,
    names: list[str] | None,
    like: _core.Model | _core.Data,
    schema: dict[str, Any] | None,
    **options: Any,
) -> tuple[_core.Data, int]:
    """The same for a table, whose rows it also counts. `schema` is that of `like`."""
    columns = _columns.columns_of(table)
    roles = query_roles(schema, names, len(columns))
    rows = table.shape[0] if hasattr(table, "shape") else len(table)
    cells = [query_cells(column, *role) for column, role in zip(columns, roles)]
    return like_cells(rows, cells, names, like, **options), rows


def tuples(given: Any, name: str, width: int, rows: int) -> NDArray[np.int64] | None:
    """Pairs or triplets of row positions."""
    if given is None:
        return None
    array = np.asarray(unmasked(given))
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold integer positions of rows, in the shape (n, {width})")
    if array.size and (array.min() < 0 or array.max() >= rows):
        raise ValueError(f"{name} names a row outside 0 to {rows - 1}")
    return np.ascontiguousarray(array, dtype=np.int64)


def judgements(qrels: Any, query_count: int, document_count: int) -> _core.Judgements:
    """A file's path; or rows of a query's position, a document's and optionally a grade."""
    if isinstance(qrels, str | bytes | os.PathLike):
        return os.fsencode(qrels)
    array = np.asarray(unmasked(qrels))
    if array.ndim != 2 or array.shape[1] not in (2, 3) or array.dtype.kind not in "iuf":
        raise ValueError(
            "qrels must be a file's path, or hold the positions of a query and of a document and "
            "optionally a grade, in the shape (n, 2) or (n, 3)"
        )
    for side, rows, count in zip(("query", "document"), array.T, (query_count, document_count)):
        wrong = np.flatnonzero((rows != np.floor(rows)) | (rows < 0) | (rows >= count))
        if wrong.size:
            raise ValueError(
                f"qrels[{wrong[0]}] names the {side} {rows[wrong[0]]}, but their positions go "
                f"from 0 to {count - 1}"
            )
    grades = array[:, 2] if array.shape[1] == 3 else np.ones(len(array))
    return np.ascontiguousarray(array[:, :2], np.int64), np.ascontiguousarray(grades, np.float64)


def supervise(
    data: _core.Data,
    *,
    labels: NDArray[np.int32] | None = None,
    names: list[str] | None = None,
    label_type: str | None = None,
    groups: Any = None,
    targets: _core.Doubles | None = None,
    similar: Any = None,
    dissimilar: Any = None,
    triplets: Any = None,
    weights: _core.Doubles | None = None,
) -> _core.Data:
    """The same rows, with what is known of them. `labels` are positions in `names`."""
    rows = _core.inspect(data)[0]
    return _core.supervise(
        data,
        labels,
        names,
        label_type,
        *_labels.encode_groups(groups),
        targets,
        tuples(similar, "similar", 2, rows),
        tuples(dissimilar, "dissimilar", 2, rows),
        tuples(triplets, "triplets", 3, rows),
        weights,
    )
