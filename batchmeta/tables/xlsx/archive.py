"""A workbook's zip archive, whose XML parts are read one element at a time."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from typing import IO, NoReturn, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from batchmeta.tables.workbook import TooLarge

T = TypeVar("T")

BLOCK = 1 << 13  # So that a block's elements stay in the processor's cache.
SEARCHED_BLOCK = 1 << 18
MAX_MATCH_BYTES = 200
ENCRYPTED = 0x1
MAX_ELEMENT_BYTES = 8_000_000
MAX_ENTRIES = 1_000_000
# Real workbooks unpack to between 5 and 30 times their size.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 32_000_000


class Archive:
    """The parts of one file. As in Excel, a name's case and its kind of slash do not matter."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._zip = ZipFile(stream)
        self.names = self._zip.namelist()
        self._entries = {_spelled(entry.filename): entry for entry in self._zip.infolist()}

    def __contains__(self, part: str) -> bool:
        return _spelled(part) in self._entries

    def open(self, part: str) -> IO[bytes]:
        """Open a part, unless it is too large."""
        self.check_expansion([part])
        entry = self._entry(part)
        if entry.flag_bits & ENCRYPTED or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{part} is encrypted, or compressed in an unusual way")
        if entry.header_offset < 0:
            raise ValueError(f"{part} is cut short")
        return self._zip.open(entry)

    def search(self, part: str, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        """Yield the short matches in a part, which is many times faster than parsing it."""
        with self.open(part) as stream:
            rest = b""
            while block := stream.read(SEARCHED_BLOCK):
                text, end = rest + block.replace(b"\0", b""), 0  # The part may be UTF-16.
                for match in pattern.finditer(text):
                    end = match.end()
                    yield match
                rest = text[max(end, len(text) - MAX_MATCH_BYTES) :]

    def check_expansion(self, parts: Iterable[str]) -> None:
        """Refuse before unpacking. `ZipFile` never unpacks more than the size that is declared."""
        entries = list(map(self._entry, parts))
        unpacked = sum(entry.file_size for entry in entries)
        packed = sum(entry.compress_size for entry in set(entries))
        if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed):
            raise TooLarge(
                f"it unpacks to {unpacked:,} bytes, more than {MAX_EXPANSION} times its size"
            )

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that `part` refers to, by the link's id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for _, link in self.entries(listing, depth=1) if listing in self else ():
            target = posixpath.normpath(
                posixpath.join(folder, link.attrib["Target"].replace("\\", "/"))
            )
            links[link.attrib["Id"]] = (posixpath.basename(link.attrib["Type"]), target.lstrip("/"))
        return links

    def entries(self, part: str, depth: int) -> Iterator[tuple[str, Element]]:
        """Like `elements`, for a part that only describes the workbook and so must be short."""
        elements = self.elements(part, depth)
        yield from islice(elements, MAX_ENTRIES)
        if next(elements, None):
            raise TooLarge(f"{part} has more than {MAX_ENTRIES:,} entries")

    def elements(self, part: str, depth: int) -> Iterator[tuple[str, Element]]:
        """Yield each element down to `depth` below the root, with its parent's name.

        An element is forgotten once it is yielded, so only those at `depth` have their children.
        """
        return self.parse(part, lambda root, ended: _take_finished(root, depth, ended))

    def parse(self, part: str, take: Callable[[Element, bool], Iterator[T]]) -> Iterator[T]:
        """After each block, yield what `take` removes from the root, given if that has ended."""
        builder = TreeBuilder()
        document = builder.start("document", {})
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = builder.start
        parser.EndElementHandler = builder.end
        parser.CharacterDataHandler = builder.data
        parser.StartDoctypeDeclHandler = _refuse_doctype
        with self.open(part) as stream:
            held, ended = 0, False
            while not ended:
                block = stream.read(BLOCK)
                parser.Parse(block, ended := not block)
                held += len(block)
                for root in document:
                    for found in take(root, ended):
                        held = 0
                        yield found
                if held > MAX_ELEMENT_BYTES:
                    raise TooLarge(
                        f"a row, text or style in {part} takes over {MAX_ELEMENT_BYTES:,} bytes"
                    )

    def _entry(self, part: str) -> ZipInfo:
        if part not in self:
            raise ValueError(f"it has no part {part}")
        return self._entries[_spelled(part)]


def local_name(element: Element) -> str:
    """Return the tag without its namespace prefix, which each program chooses for itself."""
    return element.tag.rpartition(":")[2]


def _take_finished(parent: Element, depth: int, ended: bool) -> Iterator[tuple[str, Element]]:
    """Remove and yield the children. The last may be half parsed, unless the parent has `ended`."""
    name, children = local_name(parent), parent[:]
    del parent[: None if ended else -1]
    if depth == 1:
        yield from zip(repeat(name), children if ended else children[:-1])
        return
    for child in children:
        finished = ended or child is not children[-1]
        if len(child):
            yield from _take_finished(child, depth - 1, finished)
        if finished:
            yield name, child


def _spelled(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()


def _refuse_doctype(*_: object) -> NoReturn:
    # Its entities could expand without limit, and no spreadsheet writes one.
    raise ValueError("its XML has a DOCTYPE")
