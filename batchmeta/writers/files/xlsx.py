"""`XlsxWriter`."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from batchmeta.exceptions import OutputError
from batchmeta.files import File
from batchmeta.tables.xlsx import writing
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers.files.parts import BLOCK
from batchmeta.writers.files.table import TableWriter

SHEET_NAME = re.compile(r"[^\\/?*\[\]:\x00-\x1f]{1,31}")
PARSERS: dict[str, Any] = {
    **{kind.__name__: kind.fromisoformat for kind in (date, datetime, time)},
    "Decimal": Decimal,
    "timedelta": lambda seconds: timedelta(seconds=seconds),
}


class XlsxWriter(TableWriter):
    """Writes dicts as a workbook of one sheet. The header is `columns`, or the first item's keys.

    Numbers, dates and truth values get cells of their type, and text is never run as a formula.
    What a cell cannot hold exactly, such as a number of 16 digits, is written as text.
    """

    def __init__(
        self,
        path: File | str | os.PathLike[str],
        *,
        columns: Iterable[str] | None = None,
        sheet: str = "Sheet1",
        json_columns: Iterable[str] = (),
    ) -> None:
        super().__init__(path, columns, json_columns)
        writing.require()
        if not SHEET_NAME.fullmatch(sheet):
            raise ValueError(
                f"A sheet's name has 1 to 31 characters, and none of \\/?*[]: {sheet!r}"
            )
        self.sheet = sheet
        self._row_count = 0

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        return {"kind": "xlsx"} | super().file_format()

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        super().open(position, instance=instance, execution=execution)
        self._header = self._header or self.columns
        self._row_count = position["rows"] if position else 0

    def position(self) -> dict[str, Any]:
        return super().position() | {"rows": self._row_count}

    @fast_path_for("__call__")
    def write_columns(self, items: Sequence[Any]) -> None:
        """Append the items' rows to the part. A workbook itself cannot be cut or continued."""
        if not items:
            return
        header, columns = self.as_columns(items)
        if not 0 < len(header) <= writing.MAX_COLUMNS:
            raise self._no_room(f"1 to {writing.MAX_COLUMNS:,} columns")
        if self._row_count + len(items) >= writing.MAX_ROWS:
            raise self._no_room(f"{writing.MAX_ROWS:,} rows")
        self.append(self._xml(columns, self._row_count + 2))
        self._header, self._row_count = header, self._row_count + len(items)

    def finish(self, target: IO[bytes]) -> None:
        """Put the header and the part into a workbook."""
        with writing.workbook(target, self.sheet, self.length) as write:
            write(self._xml([[str(each)] for each in self._header], 1) if self._header else b"")
            self.copy_part(lambda block: None)
            with self.flushed_part().open("rb") as part:
                line = 2
                while part.peek(1).startswith(b"["):
                    write(self._xml(_of_release_0_2(part.readline()), line))
                    line += 1
                while block := part.read(BLOCK):
                    write(block)

    def _xml(self, columns: Sequence[Sequence[Any]], first: int) -> bytes:
        try:
            with self.spelling_json():
                return writing.rows_xml(columns, first)
        except writing.TextTooLong:
            raise self._no_room(f"{writing.MAX_TEXT:,} characters in a cell") from None

    def _no_room(self, limit: str) -> OutputError:
        return OutputError(f"Cannot write {self.path}: a sheet holds {limit}. Export it as CSV.")


def _of_release_0_2(line: bytes) -> list[list[Any]]:
    """Return the columns of one row of a part that was begun as JSON."""
    return [[PARSERS[c[0]](c[1]) if type(c) is list else c] for c in json.loads(line)]
