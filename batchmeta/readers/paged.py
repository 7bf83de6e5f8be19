"""`PagedReader`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers.base import Position
from batchmeta.readers.stream import Records, StreamReader

T = TypeVar("T")


class PagedReader(StreamReader[T]):
    """Reads pages from `fetch(cursor)`, which returns the items and the next cursor.

    The first cursor is `start`. A next cursor of None or "" marks the last page.
    """

    def __init__(self, fetch: Callable[[Any], tuple[Iterable[T], Any]], *, start: Any = None):
        self.fetch = fetch
        self.start = start

    def records(self, position: Position | None) -> Records[T]:
        if position and position.get("finished"):
            return
        cursor, passed = (position["cursor"], position["passed"]) if position else (self.start, 0)
        while True:
            items, following = self.fetch(cursor)
            page, last = list(items), following in (None, "")
            if len(page) < passed:
                raise InputChanged(
                    f"The page at cursor {cursor!r} has {len(page)} items, "
                    f"but {passed} of it are already committed."
                )
            if not last and following == cursor:
                raise InputError(
                    f"The page at cursor {cursor!r} names itself as the next. "
                    "Return None as the cursor after the last page."
                )
            for count, item in enumerate(page[passed:-1], passed + 1):
                yield item, {"cursor": cursor, "passed": count}
            # A finished page is never fetched again: its cursor may have expired by a restart.
            if len(page) > passed:
                yield page[-1], {"finished": True} if last else {"cursor": following, "passed": 0}
            if last:
                return
            cursor, passed = following, 0
