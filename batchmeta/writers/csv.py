"""`CsvWriter`."""

import codecs
import csv
import io
import os
from collections.abc import Iterable, Mapping
from typing import Any

from batchmeta.definitions.files import File
from batchmeta.exceptions import OutputError
from batchmeta.utils.spreadsheet import escape_formula
from batchmeta.writers.jsonlines import to_json
from batchmeta.writers.parts import PartWriter


class CsvWriter(PartWriter):
    """Writes dicts as CSV. The header is `columns`, or else the keys of the first item.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, unless
    `escape_formulas` is False.
    """

    def __init__(
        self,
        path: File | str | os.PathLike[str],
        *,
        columns: Iterable[str] | None = None,
        delimiter: str = ",",
        encoding: str = "utf-8",
        escape_formulas: bool = True,
    ) -> None:
        super().__init__(path)
        if isinstance(columns, str):
            raise TypeError("columns= takes a list of names, not one string.")
        if len(delimiter) != 1:
            raise ValueError(f"delimiter= takes one character, not {delimiter!r}.")
        self.columns = list(columns or ())
        self.delimiter = delimiter
        self.encoding = codecs.lookup(encoding).name
        self.escape_formulas = escape_formulas
        self._header: list[Any] = []

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        return {
            "kind": "CSV",
            "delimiter": self.delimiter,
            "encoding": self.encoding,
            "escape_formulas": self.escape_formulas,
        } | ({"header": self.columns} if self.columns else {})

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        super().open(position, instance=instance, execution=execution)
        self._header = list(position.get("header", ())) if position else []
        if self.columns and not self._header:
            self._append_rows([self.columns])
            self._header = self.columns

    def __call__(self, items: list[Any], /) -> None:
        header, rows = self._header, []
        for item in items:
            if not isinstance(item, Mapping):
                raise OutputError(f"CsvWriter takes dicts, not {type(item).__name__}.")
            if not header:
                header = list(item)
                rows.append(header)
            if not self.columns and (extra := item.keys() - header):
                raise OutputError(
                    f"The header of {self.path}, taken from the first item, lacks "
                    f"{', '.join(sorted(map(repr, extra)))}. Set columns=."
                )
            rows.append([item.get(key) for key in header])
        if rows:
            self._append_rows(rows)
        self._header = header

    def position(self) -> dict[str, Any]:
        return super().position() | {"header": self._header}

    def _append_rows(self, rows: list[list[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(map(self._cell, row) for row in rows)
        encoder = codecs.getincrementalencoder(self.encoding)()
        if self.length:
            encoder.encode("")  # Spends the byte-order mark, which belongs at the start alone.
        try:
            self.append(encoder.encode(text.getvalue(), final=True))
        except UnicodeEncodeError as error:
            raise OutputError(
                f"Cannot write {error.object[error.start]!r} to {self.path} in {self.encoding}. "
                "Set encoding=."
            ) from error

    def _cell(self, value: Any) -> str:
        if value is None:
            return ""
        text = to_json(value) if isinstance(value, dict | list | set) else str(value)
        return escape_formula(text) if self.escape_formulas else text
