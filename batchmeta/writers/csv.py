"""`CsvWriter`."""

import codecs
import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from batchmeta.definitions.files import File
from batchmeta.exceptions import OutputError
from batchmeta.utils.export_values import to_cell, to_json
from batchmeta.utils.spreadsheet import DELIMITERS, escape_formula
from batchmeta.writers.parts import PartWriter


class CsvWriter(PartWriter):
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
        super().__init__(path)
        for option, names in (("columns", columns), ("json_columns", json_columns)):
            if isinstance(names, str):
                raise TypeError(f"{option}= takes a list of names, not one string.")
        if len(delimiter) != 1:
            raise ValueError(f"delimiter= takes one character, not {delimiter!r}.")
        self.columns = list(columns or ())
        self.delimiter = delimiter
        self.encoding = codecs.lookup(encoding).name
        self.escape_formulas = escape_formulas
        self.null_value = null_value
        self.json_columns = frozenset(json_columns)
        self._header: list[Any] = []

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        return {
            "kind": "CSV",
            "delimiter": self.delimiter,
            "encoding": self.encoding,
            "escape_formulas": self.escape_formulas,
            "null_value": self.null_value,
            "json_columns": sorted(self.json_columns),
        } | ({"header": self.columns} if self.columns else {})

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        super().open(position, instance=instance, execution=execution)
        self._header = list(position.get("header", ())) if position else []
        if self.columns and not self._header:
            self._append_rows([self._cells(self.columns)])
            self._header = self.columns

    def __call__(self, items: list[Any], /) -> None:
        header, rows = self._header, []
        for item in items:
            if not isinstance(item, Mapping):
                raise OutputError(f"CsvWriter takes dicts, not {type(item).__name__}.")
            if not header:
                header = list(item)
                rows.append(self._cells(header))
            if not self.columns and (extra := item.keys() - header):
                raise OutputError(
                    f"The header of {self.path}, taken from the first item, lacks "
                    f"{', '.join(sorted(map(repr, extra)))}. Set columns=."
                )
            rows.append(self._cells(self._values(item, header)))
        if rows:
            self._append_rows(rows)
        self._header = header

    def position(self) -> dict[str, Any]:
        return super().position() | {"header": self._header}

    def _append_rows(self, rows: list[list[str]]) -> None:
        text = io.StringIO()
        plain = csv.writer(text, delimiter=self.delimiter)
        quoted = csv.writer(text, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
        for cells in rows:
            (quoted if _misleads_unquoted(cells) else plain).writerow(cells)
        encoder = codecs.getincrementalencoder(self.encoding)()
        if self.length:
            encoder.encode("")  # Discards the byte-order mark: the file has one already.
        try:
            self.append(encoder.encode(text.getvalue(), final=True))
        except UnicodeEncodeError as error:
            raise OutputError(
                f"Cannot write {error.object[error.start]!r} to {self.path} in {self.encoding}. "
                "Set encoding=."
            ) from error

    def _values(self, item: Mapping[str, Any], header: list[Any]) -> Iterator[Any]:
        if not self.json_columns:
            return map(item.get, header)
        if unknown := self.json_columns.difference(header):
            raise OutputError(f"json_columns= names {min(unknown)!r}, which {self.path} lacks.")
        values = zip(header, map(item.get, header), strict=True)
        return (to_json(v) if k in self.json_columns and v is not None else v for k, v in values)

    def _cells(self, values: Iterable[Any]) -> list[str]:
        try:
            texts = list(map(to_cell, values))
        except (TypeError, ValueError) as error:
            raise OutputError(f"Cannot write a value to {self.path} as JSON: {error}.") from error
        if self.null_value and self.null_value in texts:
            raise OutputError(
                f"A value in {self.path} is {self.null_value!r}, which would be read as NULL. "
                "Choose another null_value=."
            )
        cells = [self.null_value if text is None else text for text in texts]
        return list(map(escape_formula, cells)) if self.escape_formulas else cells


def _misleads_unquoted(cells: list[str]) -> bool:
    """Whether the row would pass for a blank line, or its only cell for several."""
    if len(cells) == 1 and any(delimiter in cells[0] for delimiter in DELIMITERS):
        return True
    return not any(map(str.strip, cells))
