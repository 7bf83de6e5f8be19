"""`ParquetWriter`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from batchmeta.exceptions import OutputError
from batchmeta.files import File
from batchmeta.tables.parquet import arrow
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers.files.table import TableWriter

GROUP_ROWS = 100_000
GROUP_BYTES = 16_000_000
DECIMAL_DIGITS = 38


class ParquetWriter(TableWriter):
    """Writes dicts as Parquet. The columns are `columns`, or else the keys of the first item.

    A column has the type of its values, unless `types` gives it a pyarrow type. Values in
    `json_columns` are written as JSON text, as lists and dicts are anywhere.
    """

    def __init__(
        self,
        path: File | str | os.PathLike[str],
        *,
        columns: Iterable[str] | None = None,
        types: Mapping[str, Any] | None = None,
        json_columns: Iterable[str] = (),
    ) -> None:
        super().__init__(path, columns, json_columns)
        self._pa = arrow.library()
        self.types = dict(types or {})
        if not all(isinstance(each, self._pa.DataType) for each in self.types.values()):
            raise TypeError('types= takes pyarrow types, such as {"price": pyarrow.float64()}.')
        self._types: dict[Any, Any] = {}
        """Of the values so far."""

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        types = {name: str(kind) for name, kind in self.types.items()}
        return {"kind": "Parquet", "types": types} | super().file_format()

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        super().open(position, instance=instance, execution=execution)
        self._header = self._header or self.columns
        self._types = {}
        for chunk in self._chunks(self.flushed_part()):
            self._types = self._widened(chunk.schema)

    @fast_path_for("__call__")
    def write_columns(self, items: Sequence[Any]) -> None:
        """Append the items as an Arrow stream, since a Parquet file cannot be cut or continued."""
        if not items:
            return
        header, columns = self.as_columns(items)
        if not header or not all(isinstance(name, str) for name in header):
            raise OutputError(f"The columns of {self.path} need names that are text: {header!r}.")
        if unknown := self.types.keys() - header:
            raise OutputError(f"types= names {min(unknown)!r}, which {self.path} lacks.")
        arrays = {}
        for name, values in zip(header, columns, strict=True):
            with self._naming(name):
                arrays[name] = arrow.to_array(values, self.types.get(name))
        chunk, sink = self._pa.table(arrays), self._pa.BufferOutputStream()
        types = self._widened(chunk.schema)
        with self._pa.ipc.new_stream(sink, chunk.schema) as stream:
            stream.write_table(chunk)
        self.append(sink.getvalue().to_pybytes())
        self._header, self._types = header, types

    def finish(self, target: IO[bytes]) -> None:
        """Convert the part, now that each column's type is known."""
        self.copy_part(lambda block: None)
        pa = self._pa
        schema = pa.schema([(name, self._final_type(name)) for name in self._header])
        group, rows, size = [], 0, 0
        with pa.parquet.ParquetWriter(target, schema) as file:
            for chunk in self._chunks(self.flushed_part()):
                group.append(chunk.cast(schema))
                rows, size = rows + len(chunk), size + chunk.nbytes
                if rows >= GROUP_ROWS or size >= GROUP_BYTES:
                    file.write_table(pa.concat_tables(group))
                    group, rows, size = [], 0, 0
            if group:
                file.write_table(pa.concat_tables(group))

    def _chunks(self, part: Path) -> Iterator[Any]:
        with part.open("rb") as stream:
            while stream.tell() < self.length:
                yield self._pa.ipc.open_stream(stream).read_all()

    def _widened(self, schema: Any) -> dict[Any, Any]:
        """Return the types that fit a chunk and all before it, or raise while it can roll back."""
        pa, types = self._pa, {}
        for name, kind in zip(schema.names, schema.types, strict=True):
            both = {self._types.get(name, kind), kind}
            with self._naming(name):
                filled = both - {pa.null()}
                if len(filled) > 1 and not all(map(pa.types.is_decimal, filled)):
                    raise ValueError(f"it has both {' and '.join(sorted(map(str, filled)))}")
                schemas = [pa.schema([(name, each)]) for each in both]
                [types[name]] = pa.unify_schemas(schemas, promote_options="permissive").types
        return types

    def _final_type(self, name: str) -> Any:
        pa = self._pa
        if name in self.types:
            return self.types[name]
        kind = self._types.get(name, pa.null())
        # So that tomorrow's file has the same type, though its numbers are larger.
        return pa.decimal128(DECIMAL_DIGITS, kind.scale) if pa.types.is_decimal128(kind) else kind

    @contextmanager
    def _naming(self, column: str) -> Iterator[None]:
        try:
            yield
        except (self._pa.ArrowException, OverflowError, TypeError, ValueError) as error:
            raise OutputError(
                f"Cannot write the column {column!r} of {self.path}: {str(error)[:200]}. "
                "Convert its values in a processor, or set types= or json_columns=."
            ) from error
