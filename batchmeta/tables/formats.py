"""The file formats in which a `Table` can be.

To add one, write a `FileReader` in `readers/` and list it here. For a kind of workbook, write only
a `Workbook` in this package, and name it in a subclass of `WorkbookReader`.
"""

from dataclasses import dataclass
from pathlib import PurePosixPath

from batchmeta.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format, and how a table in it is read."""

    name: str
    extensions: tuple[str, ...]
    reader: str
    """The dotted path of a `FileReader`, which is called with the file and the `options`."""
    options: tuple[str, ...]
    """The options of a `Table` that the reader takes. The others are ignored."""


OF_WORKBOOKS = ("sheet", "header_line", "columns")

FORMATS = (
    Format(
        name="csv",
        extensions=(".csv", ".tsv", ".txt", ".tab"),
        reader="batchmeta.readers.csv.CsvReader",
        options=("encoding", "delimiter", "header_line", "columns"),
    ),
    Format(
        name="xlsx",
        extensions=(".xlsx", ".xlsm"),
        reader="batchmeta.readers.xlsx.XlsxReader",
        options=OF_WORKBOOKS,
    ),
    Format(
        name="xls",
        extensions=(".xls",),
        reader="batchmeta.readers.workbook.XlsReader",
        options=OF_WORKBOOKS,
    ),
    Format(
        name="xlsb",
        extensions=(".xlsb",),
        reader="batchmeta.readers.workbook.XlsbReader",
        options=OF_WORKBOOKS,
    ),
    Format(
        name="ods",
        extensions=(".ods",),
        reader="batchmeta.readers.workbook.OdsReader",
        options=OF_WORKBOOKS,
    ),
    Format(
        name="json",
        extensions=(".json",),
        reader="batchmeta.readers.json_array.JsonArrayReader",
        options=("encoding", "columns"),
    ),
    Format(
        name="jsonl",
        extensions=(".jsonl", ".ndjson"),
        reader="batchmeta.readers.jsonlines.JsonLinesTableReader",
        options=("encoding", "columns"),
    ),
    Format(
        name="parquet",
        extensions=(".parquet",),
        reader="batchmeta.readers.parquet.ParquetReader",
        options=("columns",),
    ),
    Format(
        name="zip",
        extensions=(".zip",),
        reader="batchmeta.readers.zipped.ZippedReader",
        options=(),
    ),
)


def format_of(table: Table) -> Format | None:
    """Return the format that the file's extension stands for, if any. `.gz` is passed over."""
    extension = PurePosixPath(table.file.name.lower().removesuffix(".gz")).suffix
    return next((each for each in FORMATS if extension in each.extensions), None)


def are_read_alike(first: object, second: object) -> bool:
    """Whether two files or tables differ only in the names under which they were uploaded."""
    one, other = (
        (table.file.upload_directory or table.file, format_of(table), table.options)
        for table in map(Table.of, (first, second))
    )
    return one == other
