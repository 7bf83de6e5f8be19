"""The columns that an export of skipped items adds, which `CsvReader` recognises.

A cell is only text, so it cannot tell None from "", 42 from "42", or a key that an item lacks from
an empty one. Where that matters, the `_types` column says which each was.
"""

import json
from contextlib import suppress
from typing import Any

from batchmeta.tables.spreadsheet import column_key

EXPLANATION = ("_source", "_line", "_phase", "_error")
TYPES = "_types"
EXTRA = "_extra"
"""Holds the cells of a record for which it had no column."""
RAW = "_item"
WITHHELD = "_withheld"
"""Names the cells that are empty because history keeps no password or token."""


def is_skip_export(headings: list[str]) -> bool:
    """Whether a file with these headings is an export of skipped items."""
    return {"_line", "_phase", "_error"}.issubset(headings)


def withheld_names(cell: Any) -> list[str]:
    """Return the names in a `WITHHELD` cell."""
    return [name.strip() for name in str(cell).split(",")] if cell else []


def needs_types(item: dict[str, Any], columns: list[str]) -> bool:
    """Whether the item's cells alone could be read back as another item."""
    return len(item) < len(columns) or any(map(_is_ambiguous, item.values()))


def describe_types(item: dict[str, Any]) -> str:
    """Return the `_types` cell of an item."""
    return json.dumps({key: _type(value) for key, value in item.items()}, ensure_ascii=False)


def restore_types(row: dict[str, Any]) -> dict[str, Any]:
    """Return the item that was exported, with the corrections that were made to its cells."""
    if not row.get(TYPES):
        return row
    try:
        types = {column_key(key): (key, kind) for key, kind in json.loads(row[TYPES]).items()}
    except (ValueError, AttributeError, RecursionError):
        raise ValueError(f"the {TYPES} cell is damaged; restore it or empty it") from None
    item = {}
    for heading, cell in row.items():
        key, kind = types.get(column_key(heading), (heading, "absent"))
        if cell or kind == "text":
            item[key] = cell
        elif kind != "absent":
            item[key] = None
        if cell and kind == "json":
            with suppress(ValueError, RecursionError):
                item[key] = json.loads(cell)
    return item


def _type(value: Any) -> str:
    if value is None:
        return "null"
    return "text" if isinstance(value, str) else "json"


def _is_ambiguous(value: Any) -> bool:
    if not isinstance(value, str):
        return value is None
    try:
        json.loads(value.lower())
    except (ValueError, RecursionError):
        return value == ""
    return True
