"""A text file as lines, with a position that can tell whether the text before it has changed."""

import codecs
import gzip
import io
import json
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, Any, Self, TypeVar

from batchmeta.exceptions import InputError
from batchmeta.readers.base import Position, foreign_position
from batchmeta.readers.file import FileLike, FileReader, changed, open_file

T = TypeVar("T")

MAX_RECORD_SIZE = 1_000_000
MAX_PEEKED = 1_000_000  # Characters, for the search for a header and for one block.
MAX_BLANK_LINES = 1_100_000  # A spreadsheet may export all of its 1,048,576 rows.
BLANK_LINES_PER_RECORD = 10
BLANK_LINE_LENGTH = 200
GZIP_MAGIC = b"\x1f\x8b"
BLOCK = 1 << 16
OTHER_LINE_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # To `splitlines`, but not in a file.
READ_AHEAD = 8192  # Of a TextIOWrapper.


def undecoded(error: UnicodeEncodeError) -> str:
    """Name the byte that decoding has left in a text, where encoding that text failed."""
    return f"cannot decode the byte 0x{ord(error.object[error.start]) & 0xFF:02X}"


class Lines:
    """Iterates over lines with their endings. Call `record.clear()` where a record ends."""

    def __init__(self, reader: "TextReader[Any]", text: IO[str]) -> None:
        self._audience = reader.audience
        self._encoding_advice = reader.encoding_advice()
        self.number = 0
        self.record: list[str] = []
        self._file = reader.file
        self._text = text
        self._limit = reader.max_record_size
        self._ahead: deque[str] = deque()
        self._error: Exception | None = None
        """What reading raised just after the lines that are ahead."""
        self._offset = self._record_offset = self._checksum = 0
        self._blank_lines = self._blank_cost = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if self._error and not self._ahead:
            raise self._error
        line = self._ahead.popleft() if self._ahead else self._text.readline(self._limit + 1)
        if not line:
            raise StopIteration
        if not self.record:
            self._record_offset = self._offset
        self.record.append(line)
        self.number += 1
        self._offset += len(line)
        if self._offset - self._record_offset > self._limit:
            raise InputError(
                f"{self._file}, line {self.number - len(self.record) + 1}: the record is longer "
                f"than {self._limit:,} characters. "
                + self._audience.advice(
                    "Close its quote, or raise max_record_size=.", "Close its quote."
                )
            )
        data = line.encode() if line.isascii() else self.encode(line, self.number)
        self._checksum = zlib.crc32(data, self._checksum)
        return line

    def encode(self, line: str, number: int) -> bytes:
        """Return the line as UTF-8, which fails just where the file could not be decoded."""
        try:
            return line.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self._file}, line {number}, column {error.start + 1}: {undecoded(error)}. "
                + self._encoding_advice
            ) from None

    def count_blank(self) -> None:
        """Note that the current record is blank, and refuse a file that holds little else."""
        self._blank_lines += len(self.record)
        length = self._offset - self._record_offset
        self._blank_cost += len(self.record) + length // BLANK_LINE_LENGTH
        filled = self.number - self._blank_lines
        if self._blank_cost > MAX_BLANK_LINES + BLANK_LINES_PER_RECORD * filled:
            raise InputError(
                f"{self._file}, line {self.number}: there are too many blank lines. Remove them."
            )

    def peek(self, count: int) -> list[str]:
        """Return the next lines, unchecked, without moving past them. Long lines make it fewer."""
        lines = self.buffered(count)
        if self._error and len(lines) < count:
            raise self._error
        return lines

    def buffered(self, count: int) -> list[str]:
        """Do as `peek`, but keep an error of reading until its line is reached."""
        self._fill_buffer(count)
        return list(islice(self._ahead, count))

    def _fill_buffer(self, count: int) -> None:
        ahead = self._ahead
        if len(ahead) >= count or self._error:
            return
        length = sum(map(len, ahead))
        while len(ahead) < count and length <= MAX_PEEKED:
            # By the mean length so far, since to read line by line takes as long as to parse.
            mean = (self._offset + length) // (self.number + len(ahead) or 1)
            try:
                text = self._text.read(min(mean * (count - len(ahead)), MAX_PEEKED - length, BLOCK))
                text += self._text.readline(self._limit + 1)
            except Exception as error:
                self._error = error
                return
            if not text:
                return
            ahead += _split_lines(text)
            length += len(text)

    def advance(self, count: int) -> int:
        """Pass buffered lines and return their length. On a UnicodeError none is passed."""
        text = "".join(islice(self._ahead, count))
        self._checksum = zlib.crc32(text.encode(), self._checksum)
        self._ahead = deque(islice(self._ahead, count, None))
        self._offset += len(text)
        self.number += count
        return len(text)

    def position(self) -> tuple[int, int, int]:
        """Return the number of characters and of lines passed, and their checksum."""
        return self._offset, self.number, self._checksum

    def resume(self, position: Position) -> None:
        """Move on to `position` without parsing, and refuse if the text before it differs."""
        match position:
            case [int(offset), int(number), int(checksum)]:
                self.number = number
            case _:
                raise foreign_position("a text file")
        last = "\n"
        while self._offset < offset:
            size = min(BLOCK, offset - self._offset)
            if not (block := self._ahead.popleft() if self._ahead else self._text.read(size)):
                break
            if len(block) > offset - self._offset:
                self._ahead.appendleft(block[offset - self._offset :])
                block = block[: offset - self._offset]
            self._offset += len(block)
            self._checksum = zlib.crc32(block.encode(errors="surrogatepass"), self._checksum)
            last = block[-1]
        if (self._offset, self._checksum) != (offset, checksum):
            raise changed(self._file, self.number)
        # The file ended here without a line ending. It may have gained one, but no more text.
        if last not in "\r\n":
            self.number -= 1
            if next(self, "").strip():
                raise changed(self._file, self.number)
        self.record.clear()


def _split_lines(text: str) -> list[str]:
    if any(map(text.__contains__, OTHER_LINE_BREAKS)):
        return io.StringIO(text, newline="").readlines()
    return text.splitlines(keepends=True)


class TextReader(FileReader[T]):
    """A reader of a text file, which is decompressed if its name ends in `.gz`."""

    name_of_utf8 = "UTF-8"
    """What the programs that save such a file call that choice."""

    def __init__(self, file: FileLike, encoding: str, max_record_size: int) -> None:
        super().__init__(file)
        codec = codecs.lookup(encoding).name
        self.encoding = "utf-8-sig" if codec == "utf-8" else codec
        self.max_record_size = max_record_size
        self._stored: IO[bytes] | None = None
        self._lines: Lines | None = None
        self._size = 0
        self._is_compressed = False

    def progress(self) -> float | None:
        """Return the share of the file that has been read."""
        if self._stored is None or not self._size:
            return None
        if self._stored.closed:
            return 1.0
        done = self._stored.tell()
        if self._lines and not self._is_compressed:
            # Both are lower bounds. The characters handed out are the closer one in a small file.
            done = max(self._lines.position()[0], done - READ_AHEAD)
        return min(done / self._size, 1.0)

    def encoding_advice(self) -> str:
        """Say what to do about a file that cannot be decoded."""
        tried = "UTF-8" if self.encoding == "utf-8-sig" else self.encoding
        return self.audience.advice(
            'Set encoding= to the file\'s own, such as "cp1252" or "utf-16".',
            f"The file is not {tried}. Choose its encoding, or save it as {self.name_of_utf8}.",
        )

    @contextmanager
    def open_lines(self) -> Iterator[Lines]:
        """Open the file as lines. Bad bytes that the block meets become an `InputError`."""
        with self.open_text() as text:
            self._lines = Lines(self, text)
            yield self._lines

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Open the file, and report text that cannot be decompressed or decoded."""
        self._lines = None
        with ExitStack() as stack:
            self._stored = stored = stack.enter_context(open_file(self.file))
            self._size = self.file.size()
            binary: Any = stored
            if self.file.name.lower().endswith(".gz"):
                # A storage may have decompressed it already, to a size that it does not tell.
                self._is_compressed = stored.peek().startswith(GZIP_MAGIC)
                self._size = self._size if self._is_compressed else 0
            if self._is_compressed:
                binary = gzip.GzipFile(fileobj=binary, mode="rb")
            try:
                encoding = self.encoding
                if encoding == "utf-8-sig":
                    # Excel's "Unicode text" is UTF-16 with a byte-order mark.
                    encoding = json.detect_encoding(binary.peek(4)[:4])
                # Decoding runs ahead of the lines, so a bad byte is kept until its line is reached.
                with io.TextIOWrapper(binary, encoding, "surrogateescape", newline="") as text:
                    yield text
            except UnicodeError as error:
                raise InputError(f"{self._where()}: {error}. {self.encoding_advice()}") from error
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(f"{self._where()}: cannot decompress it: {error}.") from error

    def _where(self) -> str:
        return f"{self.file}, after line {self._lines.number if self._lines else 0}"
