"""`IterableReader`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TypeVar
from uuid import UUID

from batchmeta.exceptions import InputChanged
from batchmeta.readers.base import Position, foreign_position
from batchmeta.readers.item_identity import is_stored, stable_text
from batchmeta.readers.resume_check import PassedItems, key_advice, key_of, require_key
from batchmeta.readers.stream import Records, StreamReader

T = TypeVar("T")

KIND = "an iterable"
ADVICE = (
    "Restore them to resume, or start a new instance. Give a queryset itself as the reader, not "
    "its list() or iterator()."
)


class IterableReader(StreamReader[T]):
    """Reads any iterable. A restart passes over as many items as are committed.

    It is refused unless those are the same items: by `key(item)`, else by their ids, else by all
    that they hold. A set is read in sorted order.
    """

    def __init__(self, items: Iterable[T], *, key: Callable[[T], Any] | None = None) -> None:
        self.items = items
        self.key = require_key(key)
        self.reopens = not isinstance(items, Iterator)

    def records(self, position: Position | None) -> Records[T]:
        """Yield the items after `position`, once those before it are found to be the same."""
        stored = self._stored(position)
        items, count = self.items, stored["count"]
        if is_sorted := isinstance(items, set | frozenset) and stored.get("sorted", True):
            items = self._sorted(items, resuming=bool(count))
        passed, remaining = PassedItems(self.key), iter(items)
        # Only the length shows that numbered items, or those that 0.2 could not compare, have left.
        length = len(items) if isinstance(items, Sized) else None
        if not self.key and length is not None and length < (stored.get("length") or 0):
            advice = f"{ADVICE} {key_advice('IterableReader(items')}"
            raise InputChanged(f"The iterable had {stored['length']:,} items. {advice}")
        if count:
            remaining = _pass_committed(remaining, passed, stored)
        for count, item in enumerate(remaining, stored["count"] + 1):
            passed.add(item)
            place = {"count": count, "sorted": is_sorted, **passed.summary()}
            yield item, place | {"length": length} if length and passed.may_be_numbered else place

    def progress(self) -> float | None:
        """Return the share that has been read, if the iterable has a length."""
        size = len(self.items) if isinstance(self.items, Sized) else 0
        return self._stored(self.position())["count"] / size if size else None

    def position_basis(self) -> dict[str, Any]:
        """Return the kind alone: the position checks the items."""
        return {"kind": KIND}

    def _stored(self, position: Position | None) -> dict[str, Any]:
        match position:
            case None:
                return {"count": 0}
            case {"count": int(), "sorted": bool()}:
                return dict(position)
            case int():
                # A bare count is of a set in hash order, so the step must finish in that order.
                if isinstance(self.items, set | frozenset) and not _has_fixed_order(self.items):
                    raise InputChanged(
                        f"{position:,} items of this set are committed, but they were read in an "
                        "order that differs in each process. Start a new instance."
                    )
                return {"count": position, "sorted": False}
        raise foreign_position(KIND)

    def _sorted(self, items: Iterable[T], *, resuming: bool) -> list[T]:
        def order(item: T) -> tuple[str, int, str]:
            value: Any = key_of(item, self.key) if self.key else item
            number = value.pk if is_stored(value) else value
            return type(value).__name__, number if type(number) is int else 0, stable_text(value)

        ordered = {order(item): item for item in items}
        if len(ordered) == len(items := list(items)):
            return [ordered[place] for place in sorted(ordered)]
        if resuming:
            raise InputChanged(
                "Some items of this set are committed, but nothing tells which: they have no "
                "evident order. Give IterableReader(items, key=) a key that is unique, and start "
                "a new instance."
            )
        return items


def _pass_committed(
    items: Iterator[Any], passed: PassedItems, stored: dict[str, Any]
) -> Iterator[Any]:
    count = stored["count"]
    found, difference = passed.pass_over(islice(items, count), stored)
    if found < count:
        raise InputChanged(
            f"The iterable has {found} items, but {count} are already committed. {ADVICE}"
        )
    following = [] if difference else [*islice(items, 1)]
    if difference := difference or passed.difference_given(following):
        raise InputChanged(
            f"The first {count:,} items of the iterable are not those that are committed: "
            f"{difference}. {ADVICE} {key_advice('IterableReader(items')}"
        )
    return chain(following, items)


def _has_fixed_order(items: Iterable[Any]) -> bool:
    """Whether every process hashes these alike. Python seeds the hashes of text at random."""
    is_seeded = os.environ.get("PYTHONHASHSEED", "").isdecimal()
    fixed = (int, float, Decimal, UUID, *((str, bytes) if is_seeded else ()))
    return all(
        _has_fixed_order(value) if isinstance(value, tuple) else isinstance(value, fixed)
        for value in (item.pk if is_stored(item) else item for item in items)
    )
