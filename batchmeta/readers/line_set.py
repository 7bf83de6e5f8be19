"""`LineSet`: the lines of a file that are loaded, in a form that fits a checkpoint."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any


class LineSet:
    """A set of line numbers, which takes one bit for each line of the file."""

    def __init__(self, stored: str = "") -> None:
        self._bits = bytearray(zlib.decompress(b64decode(stored)) if stored else b"")

    @classmethod
    def of(cls, lines: Iterable[int]) -> "LineSet":
        """Return the set of some lines."""
        found = cls()
        for line in lines:
            found.add(line)
        return found

    def add(self, line: int) -> None:
        self._bits += bytes(max(line // 8 + 1 - len(self._bits), 0))
        self._bits[line // 8] |= 1 << line % 8

    def __contains__(self, line: Any) -> bool:
        return line // 8 < len(self._bits) and bool(self._bits[line // 8] >> line % 8 & 1)

    def __len__(self) -> int:
        return int.from_bytes(self._bits).bit_count()

    def stored(self) -> str:
        """Return the short text from which the constructor makes the same set."""
        return b64encode(zlib.compress(self._bits)).decode() if self._bits else ""
