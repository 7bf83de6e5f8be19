"""`Table`: a file together with how to read it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import Enum, auto
from typing import Any, Literal, Self

from django.db.models.fields.files import FieldFile
from pydantic_core import core_schema

from batchmeta.files import File

DATE_ORDERS = ("DMY", "MDY", "YMD")
MAX_HEADER_LINE = 10_000
MAX_FOOTER_ROWS = 100


@dataclass(frozen=True, init=False)
class Table:
    """A CSV file, a workbook or another file of rows, and how to read it. Give it to `run.chunks`.

    The file's extension says which kind it is. As a job's parameter, only the file identifies the
    instance, so a restart may read it with other options.

    - `encoding`, `delimiter`: of a text file.
    - `sheet`: of a workbook in which several sheets have data.
    - `header_line`: where the headings are, if that is not evident.
    - `footer_rows`: how many rows to leave out at the end. Unless it is set, if only to 0, a last
      row that looks like totals is an error.
    - `columns`: maps each heading that is to be read to its key. Other columns are left out.
    - `date_format`: "DMY", "MDY", "YMD" or a format for `strptime`, or several.
    - `decimal_separator`: "." or ",".
    - `null_values`: the texts that mean NULL.

    The last three apply to every `ModelWriter` of the step.
    """

    file: File
    encoding: str
    sheet: str | None
    date_format: str | tuple[str, ...] | None
    decimal_separator: Literal[".", ","] | None
    null_values: tuple[str, ...]
    columns: Mapping[str, str] | None
    delimiter: str | None
    header_line: int | None
    footer_rows: int | None

    def __init__(
        self,
        file: File | str | os.PathLike[str] | FieldFile,
        *,
        encoding: str = "utf-8",
        sheet: str | None = None,
        date_format: str | Sequence[str] | None = None,
        decimal_separator: Literal[".", ","] | None = None,
        null_values: Sequence[str] = (),
        columns: Mapping[str, str] | None = None,
        delimiter: str | None = None,
        header_line: int | None = None,
        footer_rows: int | None = None,
    ) -> None:
        if date_format and not isinstance(date_format, str):
            date_format = _texts("date_format", date_format)
        vars(self).update(
            file=File.of(file),
            encoding=encoding,
            sheet=sheet,
            date_format=date_format or None,
            decimal_separator=decimal_separator,
            null_values=_texts("null_values", null_values),
            columns=_columns(columns),
            delimiter=delimiter,
            header_line=header_line,
            footer_rows=footer_rows,
        )
        self._check()

    @classmethod
    def of(cls, source: Any) -> Self:
        """Return a table for a table, a file, a path, or a dict of `file` and some options."""
        if isinstance(source, cls):
            return source
        if not isinstance(source, Mapping):
            return cls(source)
        if unknown := source.keys() - {"file", *OPTIONS}:
            raise ValueError(f"a table has no option {min(map(str, unknown))!r}")
        if "file" not in source:
            raise ValueError("a table needs a file")
        return cls(**source)

    @property
    def options(self) -> dict[str, Any]:
        """The options that are not at their defaults, by name."""
        values = {name: getattr(self, name) for name in OPTIONS}
        given = {name: value for name, value in values.items() if value not in (None, "", ())}
        return {
            name: value for name, value in given.items() if (name, value) != ("encoding", "utf-8")
        }

    def as_json(self) -> str | dict[str, Any]:
        """Return what a job stores. With no options that is what a `File` stores."""
        return {"file": str(self.file), **self.options} if self.options else str(self.file)

    def __str__(self) -> str:
        return str(self.file)

    def __hash__(self) -> int:
        return hash(self.file)

    def _check(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"there is no encoding {self.encoding!r}") from None
        if not isinstance(self.sheet, str | None):
            raise ValueError("sheet takes a sheet's name")
        formats = (self.date_format,) if isinstance(self.date_format, str) else self.date_format
        if not all(each in DATE_ORDERS or "%" in each for each in formats or ()):
            raise ValueError('date_format takes "DMY", "MDY", "YMD" or a format such as "%d.%m.%Y"')
        if self.decimal_separator not in (None, ".", ","):
            raise ValueError('decimal_separator takes "." or ","')
        delimiter, line = self.delimiter, self.header_line
        if not (delimiter is None or (isinstance(delimiter, str) and len(delimiter) == 1)):
            raise ValueError("delimiter takes one character")
        if delimiter in ('"', "\r", "\n"):
            raise ValueError("delimiter cannot be a quote or a line break")
        if not (line is None or (type(line) is int and 0 < line <= MAX_HEADER_LINE)):
            raise ValueError(f"header_line takes a number from 1 to {MAX_HEADER_LINE:,}")
        rows = self.footer_rows
        if not (rows is None or (type(rows) is int and 0 <= rows <= MAX_FOOTER_ROWS)):
            raise ValueError(f"footer_rows takes a number from 0 to {MAX_FOOTER_ROWS}")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        as_json = core_schema.plain_serializer_function_ser_schema(
            lambda value: cls.of(value).as_json()
        )
        return core_schema.no_info_plain_validator_function(cls.of, serialization=as_json)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        file, text = {"type": "string", "format": "file"}, {"type": "string"}
        texts = {"type": "array", "items": text}
        properties = dict.fromkeys(OPTIONS, text) | {
            "file": file,
            "date_format": {"anyOf": [text, texts]},
            "decimal_separator": {"enum": [".", ","]},
            "null_values": texts,
            "columns": {"type": "object", "additionalProperties": text},
            "header_line": {"type": "integer"},
            "footer_rows": {"type": "integer"},
        }
        return {"anyOf": [file, {"type": "object", "properties": properties, "required": ["file"]}]}


OPTIONS = tuple(field.name for field in fields(Table) if field.name != "file")


class Audience(Enum):
    """Who reads an error, which decides the remedy that it suggests.

    A reader's options are set by a programmer, and a `Table`'s by whoever has the file.
    """

    PROGRAMMER = auto()
    UPLOADER = auto()

    @classmethod
    def of(cls, table: Table | None) -> "Audience":
        """Return the audience of a step, given the `Table` that it reads, if any."""
        return cls.UPLOADER if table else cls.PROGRAMMER

    def advice(self, to_programmer: str, to_uploader: str) -> str:
        """Choose between two wordings."""
        return to_uploader if self is Audience.UPLOADER else to_programmer


def file_in(value: object) -> File | None:
    """Return the file that a parameter's value is or, for a table, has."""
    if isinstance(value, Table):
        return value.file
    return value if isinstance(value, File) else None


def _texts(option: str, given: object) -> tuple[str, ...]:
    if not (isinstance(given, list | tuple) and all(isinstance(each, str) for each in given)):
        raise ValueError(f"{option} takes a list of texts")
    return tuple(given)


def _columns(given: object) -> dict[str, str] | None:
    if given is None:
        return None
    pairs = given.items() if isinstance(given, Mapping) else [(None, None)]
    if not all(isinstance(heading, str) and isinstance(key, str) and key for heading, key in pairs):
        raise ValueError("columns takes a dict from heading to key")
    return dict(pairs) or None  # type: ignore[arg-type]
