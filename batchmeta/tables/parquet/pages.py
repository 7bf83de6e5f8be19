"""The pages of a Parquet column, which pyarrow does not show. Damage raises `ValueError`."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from batchmeta.tables.parquet import arrow

# The numbers of parquet.thrift.
DATA_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2 = 0, 2, 3
DETAILS_FIELD = {DATA_PAGE: 5, DICTIONARY_PAGE: 7, DATA_PAGE_V2: 8}
DICTIONARY_ENCODINGS, DELTA_BYTE_ARRAY = (2, 8), 7
CODECS = ("SNAPPY", "GZIP", "BROTLI", "ZSTD")
# The types of Thrift's compact protocol.
TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, STRUCT = 1, 2, 3, 4, 5, 6, 7, 8, 12


@dataclass(frozen=True)
class Page:
    """A page's header, and where its content is."""

    kind: int
    size: int
    stored_size: int
    details: dict[int, Any]
    """The header of its kind, by the fields' numbers."""
    stream: IO[bytes]
    offset: int
    codec: str

    @property
    def count(self) -> int:
        """How many values it has, nulls included."""
        return max(int(self.details[1]), 0)

    @property
    def encoding(self) -> int:
        """How its values are encoded."""
        return int(self.details[4 if self.kind == DATA_PAGE_V2 else 2])

    def content(self, column: Any) -> tuple[bytes, bytes]:
        """Return its encoded repetition levels, and its encoded values."""
        self.stream.seek(self.offset)
        if self.kind == DATA_PAGE_V2:
            repetitions = _read(self.stream, self.details[6])
            levels = len(repetitions) + len(_read(self.stream, self.details[5]))
            values = _read(self.stream, self.stored_size - levels)
            is_packed = values and self.details.get(7, True)
            return repetitions, self._unpacked(values, self.size - levels) if is_packed else values
        data = io.BytesIO(self._unpacked(_read(self.stream, self.stored_size), self.size))
        repetitions, _ = (
            _read(data, int.from_bytes(data.read(4), "little"))
            if highest and self.kind == DATA_PAGE
            else b""
            for highest in (column.max_repetition_level, column.max_definition_level)
        )
        return repetitions, data.read()

    def _unpacked(self, data: bytes, size: int) -> bytes:
        if self.codec == "UNCOMPRESSED":
            return data
        decompress = arrow.library().decompress
        if self.codec in CODECS:
            return bytes(decompress(data, size, self.codec.lower(), asbytes=True))
        # LZ4, which Hadoop cuts into frames that each begin with both of their sizes.
        frames, start, left = [], 0, size
        while start < len(data):
            unpacked, packed = (int.from_bytes(data[at : at + 4]) for at in (start, start + 4))
            frames.append((data[start + 8 : start + 8 + packed], unpacked))
            start, left = start + 8 + packed, left - unpacked
        if start != len(data) or left:
            frames = [(data, size)]
        return b"".join(decompress(*frame, "lz4_raw", asbytes=True) for frame in frames)


def pages(stream: IO[bytes], chunk: Any) -> Iterator[Page]:
    """Yield the pages of one column in one row group."""
    starts = (chunk.dictionary_page_offset, chunk.data_page_offset)
    offset, left = min(filter(None, starts), default=0), chunk.num_values
    while left > 0:
        stream.seek(offset)
        header = _struct(stream)
        kind, size, stored_size = header[1], header[2], header[3]
        if min(size, stored_size) < 0:
            raise ValueError("a page has a negative size")
        offset = stream.tell() + stored_size
        if kind in DETAILS_FIELD:
            details = header[DETAILS_FIELD[kind]]
            page = Page(kind, size, stored_size, details, stream, stream.tell(), chunk.compression)
            left -= 0 if kind == DICTIONARY_PAGE else page.count
            yield page


def varint(stream: IO[bytes]) -> int:
    """Read an unsigned number of seven bits to a byte."""
    number = 0
    for shift in range(0, 70, 7):
        byte = _read(stream, 1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("a number is too long")


def zigzag(stream: IO[bytes]) -> int:
    """Read a signed number, whose sign is its lowest bit."""
    number = varint(stream)
    return (number >> 1) ^ -(number & 1)


def _struct(stream: IO[bytes]) -> dict[int, Any]:
    """Read a Thrift struct, with the types that page headers have."""
    fields: dict[int, Any] = {}
    number = 0
    while byte := _read(stream, 1)[0]:
        step, kind = divmod(byte, 16)
        number = number + step if step else zigzag(stream)
        if kind in (TRUE, FALSE):
            fields[number] = kind == TRUE
        elif kind in (I16, I32, I64):
            fields[number] = zigzag(stream)
        elif kind == STRUCT:
            fields[number] = _struct(stream)
        elif kind in (BYTE, DOUBLE, BINARY):
            length = varint(stream) if kind == BINARY else 8 if kind == DOUBLE else 1
            stream.seek(length, io.SEEK_CUR)
        else:
            raise ValueError("a page's header is damaged")
    return fields


def _read(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(max(size, 0))) != size:
        raise ValueError("a page is cut short")
    return data
