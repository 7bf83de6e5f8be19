"""Checks that the items which a restart passes over are those that were committed.

Items may rightly differ between runs: a dict holds the current time, or a row has a column that
the job updates. So each column has a checksum of its own, and only a restart judges what a
difference means.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice, pairwise, starmap
from typing import Any
from uuid import UUID

from batchmeta.readers import item_identity
from batchmeta.readers.item_identity import WHOLE_ITEM, stable_text

KEY = "key="
"""The name of the only column when the caller says what identifies an item."""
SAMPLE_SIZE = 1000
SEARCH_SIZE = 1_000_000


@dataclass(frozen=True)
class Source:
    """What a reader knows about its items as a whole."""

    items: Iterable[Any] | None = None
    """All of them, if they are in memory."""
    growth: int | None = None
    """How many more there are than at the checkpoint, if that is known."""
    is_stored: bool = False
    """They come from a database or a service, so a UUID in them is no fresh one."""


class PassedItems:
    """A checksum of each column of the items that a reader has passed.

    `stored` is the `summary()` in a checkpoint. It fixes the columns, so that the two compare.
    """

    def __init__(
        self, stored: Mapping[str, Any] | None = None, key: Callable[[Any], Any] | None = None
    ) -> None:
        self._stored = stored if stored and "columns" in stored else None
        if self._stored and KEY in self._stored["columns"] and key is None:
            self._stored = None
        self._key = key
        self._names = tuple(self._stored["columns"]) if self._stored else None
        self._first: tuple[int, ...] = ()
        self._checksums: tuple[int, ...] = ()
        self._sample: list[list[Any]] = []

    def add(self, item: Any) -> None:
        """Take in the next item, before the job can change it."""
        if self._names is None:
            self._names = (KEY,) if self._key else item_identity.column_names(item)
        data = map(_encode, self._values(item))
        if self._first:
            self._checksums = tuple(map(zlib.crc32, data, self._checksums))
        else:
            self._checksums = self._first = tuple(map(zlib.crc32, data))

    def pass_over(self, items: Iterable[Any]) -> int:
        """Take in the items that are already committed, and count them."""
        count = 0
        for item in items:
            count += 1
            self.add(item)
            if self._stored and count <= SAMPLE_SIZE:
                self._sample.append(self._values(item))
        return count

    def summary(self) -> dict[str, Any]:
        """Return what a checkpoint keeps."""
        return {"columns": self._names or (), "first": self._first, "checksums": self._checksums}

    def difference(self, following: Iterable[Any], source: Source) -> str | None:
        """Say how the items read again differ from the committed ones, or return None.

        `following` are the next few items. They are read only if a column differs.
        """
        sample, self._sample = self._sample, []
        if not (self._stored and self._names and sample):
            return None
        same = [a == b for a, b in zip(self._checksums, self._stored["checksums"], strict=True)]
        # A column that no item has any more says nothing about which items they are.
        changed = [
            index
            for index, unchanged in enumerate(same)
            if not unchanged and any(row[index] is not None for row in sample)
        ]
        if not changed:
            is_opaque = self._names != (KEY,) and not any(map(stable_text, chain(*sample)))
            has_shrunk = is_opaque and (source.growth or 0) < 0
            return (
                "there are fewer of them, and nothing tells which are gone" if has_shrunk else None
            )
        columns = list(zip(*sample, *map(self._values, following), strict=True))
        keys = [
            (name, column)
            for name, column in compress(zip(self._names, columns, strict=True), same)
            if _are_distinct(column)
        ]
        for index in changed:
            name, values = self._names[index], [v for v in columns[index] if v is not None]
            searched = islice(source.items or (), SEARCH_SIZE)
            everywhere = (self._values(item)[index] for item in searched)
            checksums = map(zlib.crc32, map(_encode, chain(values, everywhere)))
            recurs = self._stored["first"][index] in checksums
            # A count, as from enumerate(), is the same whichever rows it numbers.
            has_unchanged_key = bool(keys) and not (
                all(starmap(_is_count, keys)) and _ascend(values)
            )
            if not _may_differ(name, values, source, recurs, has_unchanged_key):
                return _describe(name)
        return None

    def _values(self, item: Any) -> list[Any]:
        if self._key is None or self._names != (KEY,):
            return item_identity.column_values(item, self._names or ())
        return [key_of(item, self._key)]


def key_of(item: Any, key: Callable[[Any], Any]) -> Any:
    """Call the user's `key`, and refuse a result that could not be compared in another process."""
    value = key(item)
    if not (value in (None, "", b"") or stable_text(value)):
        raise TypeError(
            f"key= must return text, a number or a tuple of them, not a {type(value).__name__}."
        )
    return value


def _may_differ(
    name: str, values: list[Any], source: Source, recurs: bool, has_unchanged_key: bool
) -> bool:
    """Whether the items can be the committed ones although this column has changed.

    `recurs` says that the column's former first value is still to be found in it.
    """
    first, generated = values[0], all(map(item_identity.looks_generated, values))
    if (
        name == KEY
        or item_identity.is_stored(first)
        or (name in item_identity.ID_COLUMNS and not generated)
    ):
        return False
    if has_unchanged_key:
        # That key may be a mere count, beside the real keys, which have moved or gone.
        moved = recurs and isinstance(first, str | UUID) and _are_distinct(values)
        return not moved and (generated or (source.growth or 0) >= 0)
    if not generated or recurs or source.is_stored or source.growth:
        return False
    # A stream of bare UUIDs is far likelier to be keys of rows than to be made on the spot.
    return name != WHOLE_ITEM or source.growth == 0 or not isinstance(first, UUID | str | bytes)


def _encode(value: Any) -> bytes:
    text = value if type(value) in (str, int) else stable_text(value)
    return f"{text}\0".encode("utf-8", "surrogatepass")


def _are_distinct(values: Sequence[Any]) -> bool:
    return len(set(map(stable_text, values))) == len(values)


def _is_count(name: str, values: Sequence[Any]) -> bool:
    counts = all(value == n for n, value in enumerate(values[:SAMPLE_SIZE]))
    return counts and name not in item_identity.ID_COLUMNS


def _ascend(values: Sequence[Any]) -> bool:
    """Whether these are sorted text or integers, as the keys from a query usually are."""
    kinds = set(map(type, values))
    return len(values) > 2 and kinds in ({str}, {int}) and all(a < b for a, b in pairwise(values))


def _describe(name: str) -> str:
    if name == WHOLE_ITEM:
        return "they are other items, or in another order"
    if name == KEY:
        return "their keys differ"
    return f"they differ in [{name if name.isdecimal() else repr(name)}]"
