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
from batchmeta.tables.export_values import PRINTED_AS_IS, to_cells
from batchmeta.tables.item_columns import NULL, SEPARATOR, ItemColumns, JoinedColumns, joined_rows
from batchmeta.tables.spreadsheet import DELIMITERS, escape_formulas, has_formula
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
        if isinstance(items, ItemColumns) and (lines := self._joined_lines(items)):
            self._append(lines)
            return
        header, columns = self.as_columns(items)
        if not header:
            raise OutputError(f"The items for {self.path} have no keys. Set columns=.")
        first = "" if self._header else self._lines([[heading] for heading in header])
        is_text = isinstance(items, ItemColumns) and items.is_text and not self.json_columns
        is_text = is_text and items.keys == tuple(header)  # type: ignore[attr-defined]
        self._append(first + self._lines(columns, is_text=is_text))
        self._header = header

    @fast_path_for("__call__", "write_columns", "as_columns")
    def prints_values(self) -> bool:
        """Whether it does nothing with a plain value but print it."""
        return not self.json_columns

    def _joined_lines(self, items: ItemColumns) -> str | None:
        """Return what `_lines` would, if the rows come joined and need no more than quotes."""
        columns = items.columns
        if not isinstance(columns, JoinedColumns) or items.keys != tuple(self._header):
            return None
        # To `strip`, both marks are spaces.
        if self.null_value or len(columns) == 1 or not all(map(str.strip, columns.rows)):
            return None
        cells = SEPARATOR.join(columns.rows).replace(NULL, "")
        if self.escape_formulas and has_formula("\0" + cells.replace(SEPARATOR, "\0")):
            return None
        if any(special in cells for special in self._special):
            text = io.StringIO()
            rows = (row.replace(NULL, "").split(SEPARATOR) for row in columns.rows)
            csv.writer(text, delimiter=self.delimiter).writerows(rows)
            return text.getvalue()
        lines = "\r\n".join([*columns.rows, ""])
        return lines.replace(NULL, "").replace(SEPARATOR, self.delimiter)

    def _lines(self, columns: Sequence[Sequence[Any]], *, is_text: bool = False) -> str:
        cells = [self._cells(each, {str} if is_text else set(map(type, each))) for each in columns]
        text, rows = io.StringIO(), zip(*cells, strict=True)
        plain = csv.writer(text, delimiter=self.delimiter)
        if len(cells) == 1 or not any(all(map(str.strip, column)) for column in cells):
            quoted = csv.writer(text, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
            for row in rows:
                (quoted if _misleads_unquoted(row) else plain).writerow(row)
        elif joined := self._unquoted(cells):
            return joined
        else:
            plain.writerows(rows)
        return text.getvalue()

    def _unquoted(self, cells: Sequence[Sequence[str]]) -> str | None:
        """Return the lines if no cell needs quotes. That takes a fifth of the time."""
        if any(special in joined for joined in map("".join, cells) for special in self._special):
            return None
        parts = [part for column in cells for part in (self.delimiter, column)]
        return joined_rows([*parts[1:], "\r\n"], len(cells[0]))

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

    def _cells(self, values: Sequence[Any], kinds: set[type]) -> Sequence[str]:
        """Return the text of one column, given its values' types."""
        texts: Sequence[Any]
        if kinds <= {str, NoneType}:
            texts = values
        else:
            with self.spelling_json():
                texts = [*to_cells(values, kinds)]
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
