"""The columns that an export of skipped items adds, which `CsvReader` recognises.

A cell is only text, so it cannot tell None from "", 42 from "42", or a key that an item lacks from
an empty one. Where that matters, the `_types` column says which each was.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from typing import Any

from batchmeta.exceptions import InputError
from batchmeta.tables.cells import FormattedFloat, FormattedInt
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import POINTS, Notation, RuledOut, settled
from batchmeta.tables.spreadsheet import column_key
from batchmeta.tables.table import DATE_ORDERS, Table

EXPLANATION = ("_source", "_line", "_phase", "_error")
TYPES = "_types"
EXTRA = "_extra"
"""Holds the cells of a record for which it had no column."""
RAW = "_item"
WITHHELD = "_withheld"
"""Names the cells that are empty because history keeps no password or token."""
OPTIONS = "_options"
"""Holds the options by which the row's numbers, dates and missing values are read, as JSON."""
CELL_OPTIONS = ("date_format", "decimal_separator", "null_values")
RULED_OUT = "ruled_out"
"""Beside those options: what the rest of the row's file showed of each column's notation."""
NUMBERS = "_numbers"
"""Holds what a cell's text cannot say of a workbook's number, such as the digits that it hid."""
MAX_PLACES = 100
EXAMPLE_NUMBER, EXAMPLE_DATE = "_1250", "_2_march"
"""Hold those values in the row's notation, and so show whether a spreadsheet has misread it."""
ADDED_COLUMNS = frozenset(
    (*EXPLANATION, TYPES, EXTRA, RAW, WITHHELD, OPTIONS, NUMBERS, EXAMPLE_NUMBER, EXAMPLE_DATE)
)
MISREAD = (
    "A spreadsheet with other regional settings has changed the numbers or dates in {file}. "
    "Download the skipped rows for Excel instead, which keeps them as they are."
)


def is_skip_export(headings: list[str]) -> bool:
    """Whether a file with these headings is an export of skipped items."""
    return {"_line", "_phase", "_error"}.issubset(headings)


def origin_of(item: Any) -> tuple[str, int] | None:
    """Return the file's name and the line that a row of an export was skipped on."""
    if not (isinstance(item, Mapping) and "_phase" in item and "_error" in item):
        return None
    line = str(item.get("_line"))
    return str(item.get("_source")), int(line) if line.isdecimal() and len(line) < 10 else 0


def cell_options(table: Table) -> dict[str, Any]:
    """Return those of a table's options that an export has to carry, as JSON values."""
    options = {name: value for name, value in table.options.items() if name in CELL_OPTIONS}
    return {name: [*v] if isinstance(v, tuple) else v for name, v in options.items()}


def option_cells(options: Mapping[str, Any]) -> dict[str, str]:
    """Return the cells in which an exported row carries `cell_options`."""
    cells = {OPTIONS: json.dumps(options, ensure_ascii=False)}
    options = with_inferred(options)
    if point := options.get("decimal_separator"):
        cells[EXAMPLE_NUMBER] = "1.250" if point == "," else "1,250"
    if (order := options.get("date_format")) in ("DMY", "MDY"):
        cells[EXAMPLE_DATE] = "02/03/2001" if order == "DMY" else "03/02/2001"
    return cells


def with_inferred(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return carried options, with a decimal separator and a date order that their file showed."""
    columns = _evidence_in(options).values()
    kinds = {"decimal_separator": POINTS, "date_format": DATE_ORDERS}
    shown = {name: [settled(each, choices) for each in columns] for name, choices in kinds.items()}
    return {name: next(filter(None, found), None) for name, found in shown.items()} | {**options}


def carried_evidence(cell: str) -> dict[str, RuledOut]:
    """Return what an `OPTIONS` cell says was ruled out, by column."""
    try:
        return _evidence_in(json.loads(cell))
    except (ValueError, AttributeError, RecursionError):
        return {}


def _evidence_in(options: Mapping[str, Any]) -> dict[str, RuledOut]:
    columns = options.get(RULED_OUT, {}).items()
    return {key: {choice: str(cell) for choice, cell in each.items()} for key, each in columns}


def with_carried_options(table: Table, rows: Sequence[Any]) -> Table:
    """Return a table with the options that its rows carry, if it is an export of skipped items."""
    if not (rows and isinstance(rows[0], Mapping) and OPTIONS in rows[0]):
        return table
    if not (row := next((row for row in rows if row.get(OPTIONS)), None)):
        return table
    try:
        carried = json.loads(row[OPTIONS])
        as_exported = replace(table, **{n: carried[n] for n in CELL_OPTIONS if n in carried})
        shown = with_inferred(carried)
    except (ValueError, TypeError, AttributeError, RecursionError):
        damage = f"the column {OPTIONS} is damaged. Restore it, or delete it and choose the options"
        raise InputError(f"{table.file}: {damage}.") from None
    # Whoever chooses another option has rewritten the cells, or chose wrongly the first time.
    chosen = replace(as_exported, **cell_options(table))
    notation = Notation(shown["date_format"] or (), shown["decimal_separator"])
    examples = {EXAMPLE_NUMBER: 1250, EXAMPLE_DATE: datetime(2001, 3, 2)}
    for name, meant in examples.items() if chosen == as_exported else ():
        if row.get(name) and as_read(notation, row[name]) != meant:
            raise InputError(MISREAD.format(file=table.file))
    return chosen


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


def restore_numbers(headings: Sequence[str], cells: Sequence[Any]) -> list[Any]:
    """Return an exported row's cells with the workbook's numbers, where they were not edited."""
    try:
        numbers = json.loads(dict(zip(headings, cells, strict=False)).get(NUMBERS) or "{}")
        pairs = zip_longest(cells, headings[: len(cells)])
        return [_number(cell, *numbers[key]) if key in numbers else cell for cell, key in pairs]
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise ValueError(f"the {NUMBERS} cell is damaged; restore it or empty it") from None


def _number(
    cell: Any, value: float, plain: str, text: str, places: int | None, currency: str, written: str
) -> Any:
    if cell != written:
        return cell
    number = FormattedInt(value) if isinstance(value, int) else FormattedFloat(value)
    number.plain, number.text, number.currency = str(plain), str(text), str(currency)
    number.places = None if places is None else min(abs(int(places)), MAX_PLACES)
    return number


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
