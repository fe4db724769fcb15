"""The options of `fit`, for documents and queries whose columns may be named differently."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _core, _data


def _listed(given: Any) -> list[Any]:
    if given is None or isinstance(given, bool):
        return []
    return [given] if np.ndim(given) == 0 else list(given)


def options(documents: Any, queries: Any, given: dict[str, Any]) -> list[dict[str, Any]]:
    """Each side gets the named columns that it has. One that neither has stays, and is refused."""
    names = [_data.names_of(table) or [] for table in (documents, queries)]
    both = [dict(given), dict(given)]
    for own, columns, others in zip(both, names, names[::-1]):
        for option in "id", "time", "text", "dates":
            wanted = _listed(given[option])
            kept = [name for name in wanted if name in columns or name not in others]
            if kept != wanted:
                own[option] = kept or None
    return both


def _columns_with(data: _core.Data, roles: str) -> list[Any]:
    schema = _core.inspect(data)[2] or {"roles": ""}
    names = schema.get("names") or range(len(schema["roles"]))
    return [name for name, role in zip(names, schema["roles"]) if role in roles]


def match_text(sides: list[_core.Data], both: list[dict[str, Any]]) -> bool:
    """Short or recurring phrases pass for categories, unless the other side shows that they are
    text. Returns whether it has added such columns to a side's option `text`."""
    for data, other, own in zip(sides, sides[::-1], both):
        doubtful, texts = _columns_with(data, "cH"), _columns_with(other, "T")
        if texts and len(doubtful) == len(texts) and not _columns_with(data, "T"):
            own["text"] = doubtful
            return True
    return False
