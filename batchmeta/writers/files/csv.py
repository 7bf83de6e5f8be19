"""`CsvWriter`."""

import codecs
import csv
import io
import os
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from types import NoneType
from typing import Any

from batchmeta.exceptions import OutputError
from batchmeta.files import File
from batchmeta.tables.export_values import PRINTED_AS_IS, printed, to_cell
from batchmeta.tables.spreadsheet import DELIMITERS, escape_formulas
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers.files.table import TableWriter

NEVER_FORMULAS = {int, bool, date, datetime}


class CsvWriter(TableWriter):
    """Writes dicts as CSV. The header is `columns`, or else the keys of the first item.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, unless
    `escape_formulas` is False. None is written as `null_value`. Values in `json_columns` are
    written as JSON, which keeps the string "42" apart from the number; a queryset's `values()`
    need no such help.
    """

    def __init__(
        self,
        path: File | str | os.PathLike[str],
        *,
        columns: Iterable[str] | None = None,
        delimiter: str = ",",
        encoding: str = "utf-8",
        escape_formulas: bool = True,
        null_value: str = "",
        json_columns: Iterable[str] = (),
    ) -> None:
        super().__init__(path, columns, json_columns)
        if len(delimiter) != 1:
            raise ValueError(f"delimiter= takes one character, not {delimiter!r}.")
        self.delimiter = delimiter
        self.encoding = codecs.lookup(encoding).name
        self.escape_formulas = escape_formulas
        self.null_value = null_value
        self._special = f'{delimiter}"\r\n'

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        return {
            "kind": "CSV",
            "delimiter": self.delimiter,
            "encoding": self.encoding,
            "escape_formulas": self.escape_formulas,
            "null_value": self.null_value,
        } | super().file_format()

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        super().open(position, instance=instance, execution=execution)
        if self.columns and not self._header:
            self._append(self._lines([[heading] for heading in self.columns]))
            self._header = self.columns

    @fast_path_for("__call__")
    def write_columns(self, items: Sequence[Any]) -> None:
        if not items:
            return
        header, columns = self.as_columns(items)
        if not header:
            raise OutputError(f"The items for {self.path} have no keys. Set columns=.")
        first = "" if self._header else self._lines([[heading] for heading in header])
        self._append(first + self._lines(columns))
        self._header = header

    def _lines(self, columns: Sequence[Sequence[Any]]) -> str:
        cells = [*map(self._cells, columns)]
        text, rows = io.StringIO(), zip(*cells, strict=True)
        plain = csv.writer(text, delimiter=self.delimiter)
        if len(cells) == 1 or not any(all(map(str.strip, column)) for column in cells):
            quoted = csv.writer(text, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
            for row in rows:
                (quoted if _misleads_unquoted(row) else plain).writerow(row)
        elif any(special in joined for joined in map("".join, cells) for special in self._special):
            plain.writerows(rows)
        else:
            # With nothing to quote, this takes a fifth of the time.
            return "\r\n".join(map(self.delimiter.join, rows)) + "\r\n"
        return text.getvalue()

    def _append(self, text: str) -> None:
        encoder = codecs.getincrementalencoder(self.encoding)()
        if self.length:
            encoder.encode("")  # Discards the byte-order mark: the file has one already.
        try:
            self.append(encoder.encode(text, final=True))
        except UnicodeEncodeError as error:
            raise OutputError(
                f"Cannot write {error.object[error.start]!r} to {self.path} in {self.encoding}. "
                "Set encoding=."
            ) from error

    def _cells(self, values: Sequence[Any]) -> Sequence[str]:
        """Return the text of one column."""
        kinds = set(map(type, values))
        texts: Sequence[Any]
        if kinds <= {str, NoneType}:
            texts = values
        elif kinds <= PRINTED_AS_IS:
            texts = [*printed(values, kinds)]
        else:
            with self.spelling_json():
                texts = [*map(to_cell, values)]
        if self.null_value and self.null_value in texts:
            raise OutputError(
                f"A value in {self.path} is {self.null_value!r}, which would be read as NULL. "
                "Choose another null_value=."
            )
        if not kinds <= PRINTED_AS_IS:
            texts = [self.null_value if text is None else text for text in texts]
        is_safe = kinds <= NEVER_FORMULAS or not self.escape_formulas
        return texts if is_safe else escape_formulas(texts)


def _misleads_unquoted(cells: Sequence[str]) -> bool:
    """Whether the row would pass for a blank line, or its only cell for several."""
    if len(cells) == 1 and any(delimiter in cells[0] for delimiter in DELIMITERS):
        return True
    return not any(map(str.strip, cells))
