"""How many rows of a Parquet file can be decoded at once, worked out before any is.

The sizes in a file's footer do not tell: a few bytes can repeat a value millions of times.
"""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from struct import Struct
from typing import IO, Any

from batchmeta.tables.cells import CELL_BYTES
from batchmeta.tables.parquet import pages
from batchmeta.tables.parquet.pages import Page, varint, zigzag

MAX_BATCH_ROWS = 1000
MAX_BATCH_BYTES = 16_000_000
MAX_ROW_BYTES = 50_000_000
MAX_PAGE_BYTES = 64_000_000
MAX_BUFFER_BYTES = 200_000_000
ENTRY_BYTES = 16
GROUP = 8  # Levels are packed in groups of so many.
LENGTH = Struct("<I")


class TooLarge(Exception):
    """Decoding would take too much memory. The message says what does."""


def batch_rows(stream: IO[bytes], metadata: Any, group: int, columns: Mapping[int, Any]) -> int:
    """Return how many rows of a row group to decode at once, or raise `TooLarge`.

    `columns` has the index of each column to read, with the pyarrow type that it is part of.
    """
    row_group, costs = metadata.row_group(group), []
    for index, kind in columns.items():
        costs.append(cost := _ColumnCost(metadata.schema.column(index), _fewest_values(kind)))
        for page in pages.pages(stream, row_group.column(index)):
            cost.add(page)
    if (buffers := sum(cost.buffer_bytes for cost in costs)) > MAX_BUFFER_BYTES:
        raise TooLarge(f"one page of each of its columns takes {buffers:,} bytes together")
    if (row := sum(cost.row_bytes for cost in costs)) > MAX_ROW_BYTES:
        largest = max(costs, key=lambda cost: cost.row_bytes).column.path
        raise TooLarge(f"a row may take {row:,} bytes, most of them in the column {largest}")
    return min(max(MAX_BATCH_BYTES // max(row, 1), 1), MAX_BATCH_ROWS)


@dataclass
class _ColumnCost:
    """Upper bounds for one column of a row group."""

    column: Any
    most_values: int
    """In one row. More than one for a list or a map."""
    dictionary: int = 0
    page: int = 0
    stored_page: int = 0
    value: int = 0
    """Bytes for each value. A batch may take two pages more, whose values differ in size."""
    open_row: int = 0

    @property
    def buffer_bytes(self) -> int:
        return self.dictionary + self.page + self.stored_page

    @property
    def row_bytes(self) -> int:
        # A struct repeats the names of its fields in each value.
        names = len(self.column.path.partition(".")[2])
        value = self.value + max(self.column.length or 0, 0) + names + CELL_BYTES
        return int(max(self.most_values, self.open_row) * value)

    def add(self, page: Page) -> None:
        if (size := max(page.size, page.stored_size)) > MAX_PAGE_BYTES:
            raise TooLarge(f"a page of the column {self.column.path} takes {size:,} bytes")
        self.page = max(self.page, page.size)
        self.stored_page = max(self.stored_page, page.stored_size)
        has_lengths = self.column.physical_type == "BYTE_ARRAY"
        if page.kind == pages.DICTIONARY_PAGE:
            self.dictionary = page.size + ENTRY_BYTES * page.count * has_lengths
            if has_lengths:
                self.value = max(self.value, _longest_entry(page.content(self.column)[1]))
            return
        shares_prefixes = has_lengths and page.encoding == pages.DELTA_BYTE_ARRAY
        value = 0
        if shares_prefixes or self.column.max_repetition_level:
            repetitions, values = page.content(self.column)
            self._add_rows(repetitions, page.count)
            value = max(_prefix_lengths(values), default=0) if shares_prefixes else 0
        if has_lengths and page.encoding not in pages.DICTIONARY_ENCODINGS:
            self.value = max(self.value, value + page.size // max(page.count, 1))

    def _add_rows(self, repetitions: bytes, count: int) -> None:
        """Find the row with the most values. Each row begins with the level 0."""
        width = self.column.max_repetition_level.bit_length()
        for values, begins_row in _runs(repetitions, width, count) if width else ():
            self.open_row += values
            if begins_row:
                self.most_values, self.open_row = max(self.most_values, self.open_row), values


def _fewest_values(kind: Any) -> int:
    """A list of a fixed size takes its room even where it is null."""
    kind = getattr(kind, "storage_type", kind)
    inner = (_fewest_values(kind.field(index).type) for index in range(kind.num_fields))
    return int(getattr(kind, "list_size", 1) * max(inner, default=1))


def _runs(levels: bytes, width: int, count: int) -> Iterator[tuple[int, bool]]:
    """Yield some values at a time: how many may be in one row, and whether a row begins there."""
    stream = io.BytesIO(levels)
    while count > 0:
        length, is_packed = divmod(varint(stream), 2)
        if is_packed:
            for _ in range(min(length, len(levels))):
                count -= GROUP
                # The last group is padded with zeros.
                yield GROUP, _has_zero(stream.read(width)) and count >= 0
        else:
            count -= length
            yield (length, False) if any(stream.read((width + 7) // 8)) else (1, True)


@lru_cache(maxsize=4096)
def _has_zero(group: bytes) -> bool:
    return 0 in _unpacked(group, len(group), GROUP)


def _unpacked(data: bytes, width: int, count: int) -> list[int]:
    bits, mask = int.from_bytes(data, "little"), (1 << width) - 1
    return [(bits >> index * width) & mask for index in range(count)]


def _longest_entry(dictionary: bytes) -> int:
    longest = offset = 0
    while offset + LENGTH.size <= len(dictionary):
        [length] = LENGTH.unpack_from(dictionary, offset)
        offset += LENGTH.size + length
        if length > longest:
            longest = length
    return longest


def _prefix_lengths(values: bytes) -> Iterator[int]:
    """Yield how much each value repeats of the one before. They are stored as differences."""
    if not values:
        return
    stream = io.BytesIO(values)
    block, parts, left, length = varint(stream), varint(stream), varint(stream), zigzag(stream)
    if not 0 < parts <= block <= MAX_BATCH_BYTES // CELL_BYTES or left > MAX_PAGE_BYTES // 8:
        raise ValueError("a page's lengths are damaged")
    yield length
    left -= 1
    while left > 0:
        least = zigzag(stream)
        for width in stream.read(parts):
            packed = stream.read(block // parts * width // 8)
            for step in _unpacked(packed, width, min(block // parts, max(left, 0))):
                length = (length + least + step) % 2**32
                yield length
            left -= block // parts
