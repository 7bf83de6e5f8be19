"""The reader that a `Table` is read by."""

from pathlib import PurePosixPath
from typing import Any

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import Position
from batchmeta.readers.csv.reader import CsvReader
from batchmeta.readers.file import FileReader
from batchmeta.readers.jsonlines import JsonLinesReader
from batchmeta.readers.parquet import ParquetReader
from batchmeta.readers.stream import Records
from batchmeta.readers.xlsx import XlsxReader
from batchmeta.tables.table import Table

KINDS = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab"], "csv"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".parquet": "parquet",
}


def kind_of(table: Table) -> str | None:
    """Return the kind of file that the extension stands for, or None if it is not one of ours."""
    return KINDS.get(PurePosixPath(table.file.name.lower().removesuffix(".gz")).suffix)


def table_reader(table: Table) -> FileReader[dict[str, Any]]:
    """Return a reader with the table's options. Those that its kind has no use for are ignored."""
    reader: FileReader[dict[str, Any]]
    layout: dict[str, Any] = {"columns": table.columns, "header_line": table.header_line}
    match kind_of(table):
        case "csv":
            reader = CsvReader(
                table.file, delimiter=table.delimiter, encoding=table.encoding, **layout
            )
        case "xlsx":
            reader = XlsxReader(table.file, sheet=table.sheet, **layout)
        case "jsonl":
            reader = _JsonTableReader(table.file, encoding=table.encoding)
        case "parquet":
            reader = ParquetReader(table.file, columns=table.columns)
        case _:
            reader = _UnknownKind(table.file)
    reader.table = table
    return reader


class _JsonTableReader(JsonLinesReader):
    """Applies a table's `columns` to the keys of each object."""

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        columns = self.table and self.table.columns
        for item, after in super().records(position):
            if columns and not isinstance(item, ReadError):
                item = {key: item[name] for name, key in columns.items() if name in item}
            yield item, after


class _UnknownKind(FileReader[dict[str, Any]]):
    """Fails when it is read, so that the error is its step's, as with any unreadable file."""

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        raise InputError(
            f"{self.source} is not a kind of file that can be read. Save it as .xlsx or .csv, "
            "or give it the extension .jsonl or .parquet if it is one of those."
        )
