"""Writes an .xlsx file as a stream, with typed cells, and with text that stays text."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from importlib.util import find_spec
from typing import IO, Any

from django.utils import timezone

from batchmeta.tables.export_values import to_cell
from batchmeta.utils.extras import missing_library

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
DIGITS = 15
FIRST_DAY = date(1900, 3, 1)  # Spreadsheets disagree about the days before it.
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# What a spreadsheet would take for something else, once somebody edits the cell.
LOOKS_TYPED = re.compile(r"[=#+\-@\d]")


def is_available() -> bool:
    """Whether the extra `xlsx` is installed."""
    return find_spec("openpyxl") is not None


def require() -> None:
    """Raise `ImproperlyConfigured` unless the extra `xlsx` is installed."""
    if not is_available():
        raise missing_library("write workbooks", "openpyxl")


def as_cell(value: Any) -> Any:
    """Return a value that a cell holds exactly: as it is if it can, and otherwise as text."""
    if type(value) is datetime and value.tzinfo:
        local = timezone.localtime(value)
        # An hour that comes twice, as the clocks go back, needs its offset.
        if local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset():
            return to_cell(local)
        value = local.replace(tzinfo=None)
    kind = type(value)
    if kind in (int, Decimal):
        number = Decimal(value)
        fits = number.is_finite() and abs(number.adjusted()) < DIGITS
        fits = fits and Decimal(f"{number:.{DIGITS}g}") == number
    elif kind in (date, datetime):
        fits = value.toordinal() >= FIRST_DAY.toordinal()
    else:
        fits = kind in (bool, timedelta) or (kind is float and math.isfinite(value))
    return value if fits or (kind is time and not value.tzinfo) else to_cell(value)


def write_workbook(rows: Iterable[Iterable[Any]], target: IO[bytes], sheet: str = "Sheet1") -> None:
    """Write rows of `as_cell` values. The first is the header, which stays in view."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    page = workbook.create_sheet(sheet)
    page.freeze_panes = "A2"

    def text_cell(text: str) -> Any:
        text = NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if not LOOKS_TYPED.match(text):
            return text or None
        cell = WriteOnlyCell(page, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        page.append([text_cell(value) if isinstance(value, str) else value for value in row])
    workbook.save(target)
