"""Checks that the items which a restart passes over are those that were committed.

An item is identified by `key=`, else by its id, else by all that it holds. Ids that count from 0
or repeat are no ids. Each column has a checksum too, so that a `key=` which is given only after a
refusal can still be checked.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import repeat
from typing import Any, TypeAlias

from batchmeta.readers import item_identity
from batchmeta.readers.item_identity import ID_COLUMNS, NotComparable, exact_text, stable_text

Key: TypeAlias = Callable[[Any], Any]

KEY = "key="
"""The name of the only column when the caller says what identifies an item."""
REMEMBERED_IDS = 1000


class PassedItems:
    """Checksums of the items that a reader has passed."""

    def __init__(self, key: Key | None, columns: tuple[str, ...] | None = None) -> None:
        self._key = key
        self._identity: int | None = 0
        """None once an item could not be compared."""
        self._columns = _Columns(key, (KEY,) if key else columns)
        self._ids = _Ids()
        self._changed: str | None = None
        """How the committed items differ, where only their ids said that they are the same."""

    def add(self, item: Any) -> None:
        """Take in the next item, before the job can change it."""
        self._columns.add(item)
        if self._key is None and self._identity is not None:
            try:
                text = self._ids.add(item) or exact_text(item)
                self._identity = zlib.crc32(_encode(text), self._identity)
            except NotComparable:
                self._identity = None

    def summary(self) -> dict[str, Any]:
        """Return what a checkpoint keeps."""
        columns = self._columns
        return {"identity": self._identity, "columns": columns.names, "checksums": columns.sums}

    @property
    def may_be_numbered(self) -> bool:
        """Whether the ids count from 1, as those of `enumerate(rows, 1)` and of a new table do."""
        return self._ids.counts_from_one

    def pass_over(self, items: Iterable[Any], stored: Mapping[str, Any]) -> tuple[int, str | None]:
        """Take in the items that the `stored` summary stands for.

        Return their number, and how they differ from the committed ones if they do.
        """
        # By the rule that the step had then, which a new `key` only adds to.
        columns = tuple(stored.get("columns", ()))
        again = PassedItems(self._key if KEY in columns else None, columns)
        key_parts, count = _Columns(None, None), 0
        for item in items:
            count += 1
            self.add(item)
            again.add(item)
            if self._key and (key := self._key(item)) is not None:
                key_parts.add(key if isinstance(key, tuple | list) else (key,))
        if "columns" not in stored:
            return count, None  # Release 0.1 stored only a count.
        # This holds for a key of None too, which has no parts.
        if self._key and {*key_parts.sums} <= {*stored["checksums"]}:
            return count, None
        if not self._key:
            self._changed = _differ_in(again._changed_columns(stored))
        return count, again._difference(stored)

    def difference_given(self, following: Iterable[Any]) -> str | None:
        """Return how the committed items differ, if the next shows that their ids prove nothing."""
        return self._changed if self._changed and any(map(self._ids.has, following)) else None

    def _changed_columns(self, stored: Mapping[str, Any]) -> list[str]:
        sums = zip(stored["columns"], stored["checksums"], self._columns.sums, strict=False)
        return [name for name, before, now in sums if before != now]

    def _difference(self, stored: Mapping[str, Any]) -> str | None:
        names, changed = stored["columns"], self._changed_columns(stored)
        if KEY in names:
            if not self._key:
                return "they were identified by key=, which is gone"
            return "their keys differ" if changed else None
        if "identity" not in stored:
            # Release 0.2 stored only the columns, with any id first.
            by_id = not self._ids.repeat and any(name in ID_COLUMNS for name in names[:1])
            if not changed or (by_id and names[0] not in changed):
                return None
        elif stored["identity"] is None:
            return "they have no id, and hold something that cannot be compared"
        elif stored["identity"] == self._identity:
            return None
        return _differ_in(changed) or "they are other items, or in another order"


class _Ids:
    """Says whether each item's id identifies it, in memory that does not grow."""

    def __init__(self) -> None:
        self.repeat = False
        self.counts_from_one = False
        self._count = 0
        self._first = set[str]()
        self._last: str | None = None
        self._position: int | None = 0
        """The next id that `enumerate` would give, while the ids are those. Rows begin at 1."""

    def add(self, item: Any) -> str | None:
        """Return the item's id as text, or None if the whole item has to stand for it."""
        if self.repeat or (identifier := item_identity.id_of(item)) is None:
            return None
        text = exact_text(identifier)
        self.repeat = text == self._last or text in self._first
        self._last = text
        self._count += 1
        if self.counts_from_one or self._count == 1:
            self.counts_from_one = text.strip("'") == str(self._count)
        if len(self._first) < REMEMBERED_IDS:
            self._first.add(text)
        if self._position is not None and text.strip("'") == str(self._position):
            self._position += 1
            return None
        self._position = None
        return None if self.repeat else text

    def has(self, item: Any) -> bool:
        """Whether an earlier item is known to have had its id."""
        with suppress(NotComparable):
            if (identifier := item_identity.id_of(item)) is not None:
                return exact_text(identifier) in {self._last, *self._first}
        return False


def _differ_in(columns: Iterable[str]) -> str | None:
    shown = [name if name.isdecimal() else repr(name) for name in columns if name]
    return f"they differ in [{'], ['.join(shown)}]" if shown else None


class _Columns:
    """A checksum of each named column. The first item names them, unless they are given."""

    def __init__(self, key: Key | None, names: tuple[str, ...] | None) -> None:
        self.names = names
        self.sums: tuple[int, ...] = ()
        self._key = key

    def add(self, item: Any) -> None:
        if self.names is None:
            self.names = item_identity.column_names(item)
        if self._key and self.names == (KEY,):
            values = [key_of(item, self._key)]
        else:
            values = item_identity.column_values(item, self.names)
        self.sums = tuple(map(zlib.crc32, map(_encode, values), self.sums or repeat(0)))


def require_key(key: Key | None) -> Key | None:
    """Refuse a `key=` that is not a function."""
    if not (key is None or callable(key)):
        raise TypeError(f"key= takes a function, such as itemgetter('id'), not {key!r}.")
    return key


def key_of(item: Any, key: Key) -> Any:
    """Call the user's `key`, and refuse a result that could not be compared in another process."""
    value = key(item)
    for part in value if isinstance(value, tuple | list) else [value]:
        if not (part in (None, "", b"") or stable_text(part)):
            raise TypeError(
                f"key= must return text, a number or a tuple of them, not a {type(part).__name__}."
            )
    return value


def key_advice(call: str) -> str:
    """Say how to give `key=` to a reader, whose call begins as `call`."""
    return (
        "If they are the same items, and only a value such as the time differs, say what "
        f'identifies one, as in {call}, key=lambda item: item["number"]), and restart. A key that '
        "the step did not begin with must be made of the items' own values. With key=lambda item: "
        "None, the step goes on by their count alone."
    )


def _encode(value: Any) -> bytes:
    text = value if type(value) in (str, int, float) else stable_text(value)
    return f"{text}\0".encode("utf-8", "surrogatepass")
