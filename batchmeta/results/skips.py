"""The items that a step skipped, and their export as CSV."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self, TextIO, overload

from django.db.models import Model

from batchmeta.results.credentials import has_mask, is_credential, withhold
from batchmeta.results.jsonable import fields_of, jsonable
from batchmeta.tables.cells import FormattedNumber, cell_text, significant
from batchmeta.tables.cells.numbers import rounded
from batchmeta.tables.export_values import simplified
from batchmeta.tables.skip_export import (
    ADDED_COLUMNS,
    EXPLANATION,
    EXTRA,
    NUMBERS,
    OPTIONS,
    RAW,
    RULED_OUT,
    TYPES,
    WITHHELD,
    describe_types,
    needs_types,
    option_cells,
    with_inferred,
    withheld_names,
)
from batchmeta.tables.spreadsheet import EXPORTED, NUMBER, TableRow, escape_formula
from batchmeta.utils.text import with_short_file_names

BRIEF_LENGTH = 300
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".tab"}
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
FRACTION = re.compile(r"-?\d+\.\d+")
NOTATION = "notation"
"""Where a checkpoint has the options by which the step's table spells its cells."""
MENDED = "mended"
"""Where it has the skips that a corrected file has outdated: their lines, by their step's row."""

Phase = Literal["read", "process", "write"]


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """An item that was set aside. `line` is its record number where the reader has no lines."""

    phase: Phase
    line: int
    item: Any
    error: str
    source: str = ""
    errors: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """Of a `ValidationError`: each field's errors, each with a `code` and a `message`."""
    rows: list[Any] | None = None
    """The table's rows that it came from, if the item is not just one such row."""
    _notation: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The options by which its cells were read. They are stored with the step."""

    def __post_init__(self) -> None:
        # Here, so that it also holds for what earlier releases stored.
        item, rows = self.item, self.rows
        if rows and not isinstance(item, dict) and _has_credentials(rows[0]):
            item = rows[0]  # The text of a bad record has them too.
        object.__setattr__(self, "item", withhold(item))
        object.__setattr__(self, "rows", rows and [*map(withhold, rows)])

    def read_with(self, notation: Mapping[str, Any] | None) -> Self:
        """Return it with the options of its table, unless it has them."""
        return replace(self, _notation=notation) if notation and not self._notation else self

    def as_stored(self) -> dict[str, Any]:
        """Return its fields, with items as JSON text, which keeps the order of their columns."""
        return {name: value for name, value in vars(self).items() if name != "_notation"} | {
            "item": json.dumps(self.item),
            "rows": self.rows and json.dumps(self.rows),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Undo `as_stored`. Fields that were not stored get their defaults."""
        values = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        items = {name: json.loads(values[name]) for name in ("item", "rows") if values.get(name)}
        return cls(**values | items)


class Skips:
    """The items that a step skipped. They are loaded from history each time they are iterated."""

    def __init__(self, count: int, load: Callable[[], Iterator[Skipped]]) -> None:
        self._count = count
        self._load = load

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Skipped]:
        return self._load()

    def __repr__(self) -> str:
        return f"<Skips: {len(self):,}>"

    @overload
    def __getitem__(self, index: int) -> Skipped: ...
    @overload
    def __getitem__(self, index: slice) -> list[Skipped]: ...
    def __getitem__(self, index: int | slice) -> Skipped | list[Skipped]:
        if isinstance(index, slice):
            return list(islice(self, *index.indices(len(self))))
        return next(islice(self, range(len(self))[index], None))

    def rows(self) -> Iterator[list[str]]:
        """Yield a header, then each item in its own columns, followed by where and why."""
        names = {name: None for _, cells in self._cells() for name in cells}
        columns = sorted(names, key=lambda name: name in ADDED_COLUMNS)
        typed = any(_has_types(skip) and needs_types(row, columns) for skip, row in self._cells())
        yield [*map(escape_formula, columns), *EXPLANATION, *[TYPES] * typed]
        for skip, cells in self._cells():
            if not _has_types(skip):
                cells = {k: cell_text(v) if isinstance(v, bool) else v for k, v in cells.items()}
            source, error = map(with_short_file_names, (skip.source, skip.error))
            row = [*map(cells.get, columns), source, skip.line, skip.phase, error]
            if typed:
                row.append(describe_types(cells) if _has_types(skip) else "")
            yield [escape_formula(_text(cell)) for cell in row]

    def _cells(self) -> Iterator[tuple[Skipped, dict[str, Any]]]:
        for skip in self:
            # The text of a record that was split anyhow is kept, since the split may be wrong.
            raw = {RAW: skip.item} if isinstance(skip.item, str) else {}
            for row in skip.rows or [skip.item]:
                yield skip, _with_numbers(_in_notation(skip, _cells(row))) | raw

    def write_csv(self, file: TextIO | str | os.PathLike[str]) -> None:
        """Export the items to an open text file or a path, to be corrected and imported again."""
        if isinstance(file, str | os.PathLike):
            with Path(file).open("w", newline="", encoding="utf-8") as opened:
                self.write_csv(opened)
        else:
            csv.writer(file).writerows(self.rows())


def brief(skip: Skipped) -> dict[str, Any]:
    """Return where and why an item was skipped, with the start of the item as text."""
    item = skip.item
    if isinstance(item, dict):
        shown = (key for key in item if key not in (NUMBERS, EXPORTED))
        item = ", ".join(f"{key}: {_text(item[key])}" for key in shown)
    return {
        "line": skip.line,
        "error": skip.error[:BRIEF_LENGTH],
        "errors": skip.errors,
        "item": _text(item)[:BRIEF_LENGTH],
    }


def storable_item(item: Any) -> Any:
    """Return an item as history keeps it: as JSON, spelled so that it can be imported again."""
    if isinstance(item, Model) and item._state.adding:
        # No row has these values, so they would be lost.
        item = fields_of(item)
    if not isinstance(item, TableRow):
        return jsonable(item, simplified)
    cells = {key: cell for key, cell in item.items() if key != NUMBERS}
    numbers = {
        key: described
        for key, cell in cells.items()
        if not is_credential(key) and (described := _described(cell))
    }
    return jsonable(cells | ({NUMBERS: numbers} if numbers else {}), _storable_cell)


def _storable_cell(value: Any) -> Any:
    if isinstance(value, FormattedNumber):
        return float(text) if THOUSANDS.fullmatch(text := _as_shown(value)) else text
    return cell_text(value) if isinstance(value, datetime | timedelta) else value


def _as_shown(number: Any) -> str:
    exact = significant(number)
    seen = exact if number.places is None else rounded(exact, number.places)
    return str(number) if seen == exact else f"{seen:f}"


def _described(cell: Any) -> list[Any] | None:
    """Return what `restore_numbers` needs of a number that its text would not give again."""
    if isinstance(cell, FormattedNumber):
        shown = _as_shown(cell)
        is_plain = shown == cell.plain == cell.text and NUMBER.fullmatch(shown)
        if cell.currency or THOUSANDS.fullmatch(shown) or not is_plain:
            return [cell.real, cell.plain, cell.text, cell.places, cell.currency]  # type: ignore[attr-defined]
    elif isinstance(cell, float) and THOUSANDS.fullmatch(text := str(cell)):
        return [cell, text, text, None, ""]
    return None


def _with_numbers(cells: dict[str, Any]) -> dict[str, Any]:
    """Add each described number's cell, by which an import tells whether it has been edited."""
    if not isinstance(numbers := cells.get(NUMBERS), dict):
        return cells
    return cells | {NUMBERS: {key: [*n, _text(cells.get(key))] for key, n in numbers.items()}}


def _has_types(skip: Skipped) -> bool:
    """Whether the item held Python's values, as opposed to the cells of a CSV file or workbook."""
    if not isinstance(skip.item, dict):
        return False
    if skip.item.get(TYPES) or JSON_SUFFIXES.intersection(Path(skip.source.lower()).suffixes):
        return True
    return not skip.source and not all(isinstance(value, str) for value in skip.item.values())


def _cells(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        return {} if item is None else {RAW: item}
    # An export that is imported again brings the old explanation with it.
    ours = (*EXPLANATION, TYPES, RAW, WITHHELD)
    cells = {name: v for name, v in item.items() if name not in ours and (v or name != EXTRA)}
    absent = [name for name in withheld_names(item.get(WITHHELD)) if not cells.get(name)]
    if withheld := [*absent, *(name for name, value in cells.items() if has_mask(value))]:
        cells |= dict.fromkeys(withheld, "") | {WITHHELD: ", ".join(withheld)}
    return cells


def _in_notation(skip: Skipped, cells: dict[str, Any]) -> dict[str, Any]:
    """Add the options that the cells are read by, and spell a workbook's numbers to suit them."""
    options = skip._notation
    if OPTIONS in cells:  # It comes from an export, whose options hold unless others were chosen.
        with suppress(ValueError, TypeError):
            options = json.loads(cells[OPTIONS]) | options
    if not options:
        return cells
    is_text = TEXT_SUFFIXES.intersection(Path(skip.source.lower()).suffixes)
    if with_inferred(options)["decimal_separator"] == "," and not (is_text or _has_types(skip)):
        # A separator that was inferred is known to apply only to the columns that showed it.
        names = cells if "decimal_separator" in options else options[RULED_OUT]
        cells = {k: _with_comma(v) if k in names else v for k, v in cells.items()}
    return cells | option_cells(options)


def _with_comma(value: Any) -> Any:
    # As text, 1.250 was a cell of text, and so a thousand. See `_storable_cell`.
    is_fraction = isinstance(value, str) and FRACTION.fullmatch(value)
    is_number = isinstance(value, float) or (is_fraction and not THOUSANDS.fullmatch(value))
    return str(value).replace(".", ",") if is_number else value


def _has_credentials(row: Any) -> bool:
    return isinstance(row, dict) and any(map(is_credential, row))


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
