"""`PagedReader`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers.base import Position, foreign_position
from batchmeta.readers.resume_check import PassedItems, key_advice, require_key
from batchmeta.readers.stream import Records, StreamReader

T = TypeVar("T")

KIND = "pages"


class PagedReader(StreamReader[T]):
    """Reads pages from `fetch(cursor)`, which returns the items and the next cursor.

    The first cursor is `start`. A next cursor of None or "" marks the last page. `key` is as for
    `IterableReader`, and checks the items of a page that is partly committed.
    """

    def __init__(
        self,
        fetch: Callable[[Any], tuple[Iterable[T], Any]],
        *,
        start: Any = None,
        key: Callable[[T], Any] | None = None,
    ):
        self.fetch = fetch
        self.start = start
        self.key = require_key(key)

    def records(self, position: Position | None) -> Records[T]:
        """Yield the items after `position`, fetching no page that is wholly committed."""
        match position or {"cursor": self.start, "passed": 0}:
            case {"finished": True}:
                return
            case {"cursor": cursor, "passed": int(passed)}:
                pass
            case _:
                raise foreign_position(KIND)
        while True:
            items, following = self.fetch(cursor)
            page, last = list(items), following in (None, "")
            seen = PassedItems(self.key)
            if passed:
                _pass_committed(page, seen, position)
            if not last and following == cursor:
                raise InputError(
                    f"The page at cursor {cursor!r} names itself as the next. "
                    "Return None as the cursor after the last page."
                )
            for count, item in enumerate(page[passed:-1], passed + 1):
                seen.add(item)
                place = {"cursor": cursor, "passed": count}
                yield item, place | seen.summary()
            # A finished page is never fetched again: its cursor may have expired by a restart.
            if len(page) > passed:
                yield page[-1], {"finished": True} if last else {"cursor": following, "passed": 0}
            if last:
                return
            cursor, passed = following, 0

    def position_basis(self) -> dict[str, Any]:
        """Return the kind alone: the position checks its page."""
        return {"kind": KIND}


def _pass_committed(page: list[Any], seen: PassedItems, position: Position) -> None:
    """Refuse a partly committed page unless it begins with the items that it had."""
    where, count = f"The page at cursor {position['cursor']!r}", position["passed"]
    if len(page) < count:
        raise InputChanged(
            f"{where} has {len(page)} items, but {count} of it are committed. "
            "Restore them to resume, or start a new instance."
        )
    difference = seen.pass_over(page[:count], position)[1]
    if difference := difference or seen.difference_given(page[count : count + 1]):
        raise InputChanged(
            f"{where} does not begin with the {count} items of it that are committed: "
            f"{difference}. Restore them to resume, or start a new instance. "
            f"{key_advice('PagedReader(fetch')}"
        )
