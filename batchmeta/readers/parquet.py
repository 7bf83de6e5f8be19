"""`ParquetReader`."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers.base import MAX_BLOCK_BYTES, Block, Position, count_and_checksum
from batchmeta.readers.file import FileLike, FileReader, open_file
from batchmeta.readers.stream import Records
from batchmeta.tables.cells import CELL_BYTES
from batchmeta.tables.header import Columns, HeaderRule, SampleRow
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.parquet import arrow
from batchmeta.tables.parquet.memory import TooLarge, batch_rows
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.utils.fast_paths import fast_path_for

KIND = "a Parquet file"
SEPARATOR = "\x1f"
BUFFER = 1 << 16
MAX_DECODED_ROW_BYTES = 10_000_000


class ParquetReader(FileReader[dict[str, Any]]):
    """Reads a Parquet file as dicts of typed values, keyed as by `CsvReader`. Null is None.

    `columns` names the columns to read, or maps their names to keys. The others are not decoded.
    """

    expects_point = True

    def __init__(self, file: FileLike, *, columns: Columns | None = None) -> None:
        super().__init__(file)
        self._rule = HeaderRule(self.source, columns, None)
        self._rows: _Cursor | None = None
        self._row_count = 0

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the rows after `position`, once the rows before it are found to be unchanged."""
        committed, expected = count_and_checksum(position, KIND)
        with open_file(self.file) as stream:
            self._rows = rows = _Cursor(self._batches(stream))
            while rows.count < committed and rows.take(committed - rows.count):
                pass
            if rows.position() != (committed, expected):
                raise InputChanged(
                    f"{self.file} has changed at or before row {committed}, up to which it is "
                    "already committed, or other columns of it are read. Restore that to resume, "
                    "or start a new instance."
                )
            while block := rows.take(1):
                self.line = rows.count
                yield block.items[0], rows.position()

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more items as columns."""
        if not (self._records and (rows := self._rows)):
            return None
        try:
            block = rows.take(count)
        except BaseException:
            # The batches are spent, so the next `read` must open the file again.
            self.close()
            raise
        if block:
            self.line, self._position = rows.count, rows.position()
        return block

    @property
    def table_options(self) -> dict[str, Any]:
        return self._rule.table_options

    def position_basis(self) -> dict[str, Any]:
        """Return the kind alone: the checksum notices other columns."""
        return {"kind": KIND}

    def progress(self) -> float | None:
        """Return the share of the rows that has been read."""
        return self.line / self._row_count if self.line and self._row_count else None

    def _batches(self, stream: Any) -> Iterator[tuple[ItemColumns, list[str]]]:
        """Yield some rows at a time, with each row's text for the checksum."""
        parquet = arrow.library().parquet
        with self._reporting():
            file = parquet.ParquetFile(stream, buffer_size=BUFFER, pre_buffer=False)
            self._row_count = file.metadata.num_rows
            if not (self._row_count or file.schema_arrow.names):
                return
            names = self._names(file.schema_arrow.names)
            for batch in self._decoded(stream, file, [*names.values()]):
                values = {name: self._values(batch, name) for name in names.values()}
                items = ItemColumns(tuple(names), [*values.values()], TableRow)
                yield items, _texts([values[name] for name in sorted(values)])

    def _decoded(self, stream: Any, file: Any, names: list[str]) -> Iterator[Any]:
        """Yield pyarrow's batches, each small enough to become Python's values."""
        paths, schema = enumerate(file.reader.column_paths), file.schema_arrow
        columns = {index: schema.field(path[0]).type for index, path in paths if path[0] in names}
        for group in range(file.num_row_groups):
            try:
                size = batch_rows(stream, file.metadata, group, columns)
            except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
                raise self._unreadable(error) from error
            for batch in file.reader.iter_batches(size, [group], [*columns], use_threads=False):
                yield from _small_parts(_without_dictionaries(batch))

    def _names(self, in_file: list[str]) -> dict[str, str]:
        """Return the name of each key's column."""
        row = SampleRow(1, in_file, after_blank=False)
        if not self._rule.columns and not (in_file and all(map(str.strip, in_file))):
            remedy = self.audience.advice("Set columns=.", "Give it one.")
            raise InputError(f"{self.source} has a column with no name. {remedy}")
        keys = self._rule.addressed_to(self.audience).keys(row, self.source)
        return {key: in_file[index] for key, index in keys.items()}

    def _values(self, batch: Any, name: str) -> list[Any]:
        try:
            return arrow.to_python(batch.column(name))
        except (OverflowError, ValueError, LookupError) as error:
            raise InputError(
                f"{self.source}, column {name}: Python cannot hold a value ({error}). "
                f"Correct it, or leave the column out{self._by_columns}."
            ) from error

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except TooLarge as error:
            raise InputError(
                f"{self.source} needs too much memory: {error}. Save it with smaller rows, pages "
                f"and row groups, or leave out large columns{self._by_columns}."
            ) from None
        except (arrow.library().ArrowException, OSError) as error:
            # pyarrow reports damage as a bare OSError. One of the disk's is left for `Retry`.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            raise self._unreadable(error) from error

    @property
    def _by_columns(self) -> str:
        return self.audience.advice(" with columns=", "")

    def _unreadable(self, error: Exception) -> InputError:
        reason = " ".join(str(error).split())[:200].rstrip(".")
        return InputError(f"{self.source} is not a readable Parquet file: {reason}.")


class _Cursor:
    """Hands out the rows of batches in any portions, and counts and checksums them."""

    def __init__(self, batches: Iterator[tuple[ItemColumns, list[str]]]) -> None:
        self.count = self._checksum = self._start = 0
        self._batches = batches
        self._items: Sequence[Any] = ()
        self._texts: list[str] = []

    def take(self, count: int) -> Block | None:
        while self._start >= len(self._texts):
            if not (batch := next(self._batches, None)):
                return None
            (self._items, self._texts), self._start = batch, 0
        part = slice(self._start, self._start + count)
        items, text = self._items[part], "".join(self._texts[part])
        self._start += len(items)
        self.count += len(items)
        self._checksum = zlib.crc32(text.encode(), self._checksum)
        return Block(items, len(text) + CELL_BYTES * text.count(SEPARATOR))

    def position(self) -> tuple[int, int]:
        return self.count, self._checksum


def _texts(columns: list[list[Any]]) -> list[str]:
    """Spell each row. Stored checkpoints depend on this, so it cannot change."""
    cells = [map(str, column) for column in columns]
    return [*map(SEPARATOR.join, zip(*cells, [""] * len(columns[0]), strict=True))]


def _without_dictionaries(batch: Any) -> Any:
    """Decode them, since any slice of a column has the size of its whole dictionary."""
    pa = arrow.library()
    columns = [
        c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in batch.columns
    ]
    return pa.record_batch(columns, names=batch.schema.names)


def _small_parts(batch: Any) -> Iterator[Any]:
    if batch.nbytes > MAX_BLOCK_BYTES and len(batch) > 1:
        yield from _small_parts(batch[: len(batch) // 2])
        yield from _small_parts(batch[len(batch) // 2 :])
    elif batch.nbytes > MAX_DECODED_ROW_BYTES:
        raise TooLarge(f"a row takes {batch.nbytes:,} bytes")
    else:
        yield batch
