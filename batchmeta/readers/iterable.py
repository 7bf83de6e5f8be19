"""`IterableReader`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence, Set, Sized
from decimal import Decimal
from itertools import islice, tee
from typing import Any, TypeVar
from uuid import UUID

from batchmeta.exceptions import InputChanged
from batchmeta.readers.base import Position, foreign_position
from batchmeta.readers.item_identity import is_stored, stable_text
from batchmeta.readers.resume_check import PassedItems, Source, key_of
from batchmeta.readers.stream import Records, StreamReader

T = TypeVar("T")

KIND = "an iterable"
LOOK_AHEAD = 10
IN_MEMORY = (Sequence, Set, Mapping, MappingView)
ADVICE = (
    "Restore them to resume, or start a new instance. Give a queryset itself as the reader, not "
    "its list() or iterator(). If items rightly differ between runs, say what identifies them "
    "with IterableReader(items, key=)."
)


class IterableReader(StreamReader[T]):
    """Reads any iterable. A restart passes over as many items as are committed.

    It is refused if those are evidently other items than before. `key(item)` says what identifies
    an item, in place of that judgement. A set is read in sorted order.
    """

    def __init__(self, items: Iterable[T], *, key: Callable[[T], Any] | None = None) -> None:
        if not (key is None or callable(key)):
            raise TypeError(f"key= takes a function, such as itemgetter('id'), not {key!r}.")
        self.items = items
        self.key = key
        self.reopens = not isinstance(items, Iterator)

    def records(self, position: Position | None) -> Records[T]:
        """Yield the items after `position`, once those before it are found to be the same."""
        stored = self._stored(position)
        items, count = self.items, stored["count"]
        if is_sorted := isinstance(items, set | frozenset) and stored.get("sorted", True):
            items = self._sorted(items, resuming=bool(count))
        length = len(items) if isinstance(items, IN_MEMORY) else None
        passed = PassedItems(stored, self.key)
        remaining = self._pass_committed(items, passed, stored, length)
        unchanging = {"length": length, "sorted": is_sorted}
        for count, item in enumerate(remaining, stored["count"] + 1):
            passed.add(item)
            yield item, {"count": count, **unchanging, **passed.summary()}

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
        self, items: Iterable[T], passed: PassedItems, stored: dict[str, Any], length: int | None
    ) -> Iterator[T]:
        remaining, count = iter(items), stored["count"]
        if not count:
            return remaining
        if (found := passed.pass_over(islice(remaining, count))) < count:
            raise InputChanged(
                f"The iterable has {found} items, but {count} are already committed. {ADVICE}"
            )
        remaining, following = tee(remaining)
        if length is None or stored.get("length") is None:
            # What `queryset.iterator()` returns is a generator that is named after its method.
            source = Source(is_stored=getattr(items, "__qualname__", "").startswith("QuerySet."))
        else:
            source = Source(items, growth=length - stored["length"])
        if difference := passed.difference(islice(following, LOOK_AHEAD), source):
            raise InputChanged(
                f"The first {count:,} items of the iterable are not those that are committed: "
                f"{difference}. {ADVICE}"
            )
        return remaining


def _has_fixed_order(items: Iterable[Any]) -> bool:
    """Whether every process hashes these alike. Python seeds the hashes of text at random."""
    is_seeded = os.environ.get("PYTHONHASHSEED", "").isdecimal()
    fixed = (int, float, Decimal, UUID, *((str, bytes) if is_seeded else ()))
    return all(
        _has_fixed_order(value) if isinstance(value, tuple) else isinstance(value, fixed)
        for value in (item.pk if is_stored(item) else item for item in items)
    )
