"""Reads documents and queries alike, whether or not their columns have the same names."""

from __future__ import annotations

from typing import Any

from . import _core, _data


def options(documents: Any, queries: Any, given: dict[str, Any]) -> list[dict[str, Any]]:
    """Each side gets the named columns that it has. One that neither has stays, and is refused."""
    names = [_data.names_of(table) or [] for table in (documents, queries)]
    both = [dict(given), dict(given)]
    for own, columns, others in zip(both, names, names[::-1]):
        for option in "id", "time", "text", "dates":
            wanted = _data.listed_columns(given[option])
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


def match_columns(queries: Any, asked: _core.Data, offered: _core.Data) -> _core.Data:
    """Queries with the columns of the documents are read again, to have the same categories."""
    names, schema = _data.names_of(queries), _core.inspect(offered)[2]
    features = [set(_columns_with(side, _data.FEATURE_ROLES)) for side in (asked, offered)]
    if not names or features[0] != features[1] or not _columns_with(offered, "cHQ"):
        return asked
    ids = _columns_with(asked, "d")
    return _data.like_table(queries, names, offered, schema, id=ids[0] if ids else None)[0]
