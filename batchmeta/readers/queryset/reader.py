"""`QuerySetReader`."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import length_hint
from typing import Any

from django.db import connections, router
from django.db.models import Manager, QuerySet

from batchmeta.databases import internals
from batchmeta.exceptions import InputChanged
from batchmeta.readers.base import MAX_BLOCK_BYTES, Block, Position, foreign_position
from batchmeta.readers.queryset.key_list import KeyList
from batchmeta.readers.queryset.keyset import Keyset, unpageable
from batchmeta.readers.queryset.pages import IdPages, ListedPages, Page
from batchmeta.readers.queryset.printed import Printer
from batchmeta.readers.queryset.rows import ATOMS, Fetcher, Key
from batchmeta.readers.stream import Records, StreamReader
from batchmeta.tables.cells import CELL_BYTES
from batchmeta.tables.item_columns import pick
from batchmeta.utils.fast_paths import fast_path_for

KIND = "a queryset"
PAGE_SIZE = 1000


class Gone:
    """Stands for a row that has been deleted, or no longer matches."""


class QuerySetReader(StreamReader[Any]):
    """Reads a queryset in its own order, a page at a time.

    Each row that matches throughout is read once, whoever edits it. Later rows are not read.
    """

    def __init__(self, queryset: QuerySet[Any, Any] | Manager[Any], *, page_size: int = PAGE_SIZE):
        if page_size < 1:
            raise ValueError("page_size= must be at least 1.")
        self.queryset = queryset.all()
        self.page_size = page_size
        self.for_update = self.queryset.query.select_for_update
        self._keyset = Keyset(self.queryset)
        # Pages are read outside the chunk's transaction, where they cannot be locked.
        self._rows = Fetcher(internals.unsliced(self.queryset, locking=False))
        self._pages: IdPages | ListedPages
        self._page, self._taken, self._count = Page(), 0, 0
        self._total: int | None = None
        self._chunk_size: int | None = None
        self._chunk_keys: list[Key] = []
        self._may_print = False

    def allow_text(self) -> None:
        """Note that a value may be given as the text that `str` makes of it."""
        rows = self._rows
        self._may_print = bool(rows.names and rows.has_simple_key and not self.for_update)

    def records(self, position: Position | None) -> Records[Any]:
        """Yield the rows after `position`."""
        with self._opened(position):
            while self._has_more():
                yield self._page.items[self._taken], self._pass(1)

    def pages_of_keys(
        self, position: Position | None
    ) -> Generator[tuple[Sequence[Key], Callable[[int], Position]], None, None]:
        """Yield the keys of each page after `position`, with what gives the position after each."""
        with self._opened(position):
            while self._has_more():
                yield self._page.keys, partial(self._position_after, self._page, self._count)
                self._position = self._pass(len(self._page.keys))

    @fast_path_for("read", "records", "position")
    def read_block(self, count: int) -> Block | None:
        """Hand out up to `count` more of `values()` as columns, if they are small and flat."""
        if not (self._records and self._rows.names and self._has_more()):
            return None
        items: Any = pick(self._page.items, range(self._taken, len(self._page.keys))[:count])
        if printer := self._rows.printer:
            size = printer.size(items)
        elif (size := flat_size(items.columns) or 0) == 0:
            return None
        if size > MAX_BLOCK_BYTES:
            return None
        self._position = self._pass(len(items))
        return Block(items, size)

    def begin_chunk(self, size: int) -> None:
        """Note that up to `size` items will be taken, and then written."""
        self._chunk_size, self._chunk_keys = size, []

    def lock(self, places: Sequence[int]) -> list[Any]:
        """Lock some rows of the chunk, and return each as it is now, or else `Gone`."""
        keys, using = pick(self._chunk_keys, places), self._database
        rows = Fetcher(self.queryset) if self.for_update else self._rows
        # A database that takes no part in the chunk's transaction can only be read again.
        locking = self.for_update or connections[using].in_atomic_block
        current = dict(rows.current(keys, using, locking=locking))
        return [current.get(key, Gone) for key in keys]

    def finished(self, position: Position | None) -> None:
        """Delete the list of keys."""
        if position and "list" in position:
            KeyList.delete(position["list"])

    def position_basis(self) -> dict[str, Any]:
        """Return where the rows are and what sorts them. The filter is free to change."""
        return {
            "kind": KIND,
            "table": self.queryset.model._meta.db_table,
            "database": self._database,
            "ordering": self._keyset.columns,
        }

    def progress(self) -> float | None:
        """Return the share of the rows that has been read. It counts them once."""
        if (position := self.position()) is None:
            return None
        if self._total is None or isinstance(self._pages, ListedPages):
            self._total = position["count"] + self._pages.count_after(position)
        return float(min(position["count"] / self._total, 1))

    @property
    def _database(self) -> str:
        # Not `queryset.db`, since a router may pick another replica each time.
        return internals.chosen_alias(self.queryset) or router.db_for_write(self.queryset.model)

    @contextmanager
    def _opened(self, position: Position | None) -> Iterator[None]:
        self._require_usable(position)
        start = position or {"count": 0}
        rows = self._rows
        rows.printer = Printer.of(rows.queryset, rows.width) if self._may_print else None
        kind = IdPages if self._keyset.is_by_id else ListedPages
        self._pages = pages = kind(rows, self._keyset, start)
        self._page, self._taken, self._count, self._total = Page(), 0, start["count"], None
        try:
            if isinstance(pages, ListedPages) and "list" not in start:
                pages.list.store()
            yield
        finally:
            pages.close()

    def _require_usable(self, position: Position | None) -> None:
        order = self._keyset.signature
        if not (position is None or (isinstance(position, dict) and "order" in position)):
            raise foreign_position(KIND)
        if position is not None and position["order"] != order:
            raise InputChanged(
                f"The queryset is ordered by {order}, but its committed rows were read by "
                f"{position['order']}. Restore that order to resume, or start a new instance."
            )
        if self.for_update and self._chunk_size is None:
            reason = "select_for_update() cannot lock unless the queryset is the step's own reader"
            raise unpageable(self.queryset, reason)

    def _pass(self, count: int) -> Position:
        """Move past some items of the page, and return the position after them."""
        if self._chunk_size:
            self._chunk_keys += self._page.keys[self._taken : self._taken + count]
        self._taken, self._count = self._taken + count, self._count + count
        return self._position_after(self._page, self._count - self._taken, self._taken - 1)

    def _position_after(self, page: Page, rows_before: int, index: int) -> Position:
        place = self._pages.position(page.marks[index])
        return {"order": self._keyset.signature, "count": rows_before + index + 1, **place}

    def _has_more(self) -> bool:
        """Whether an item is left, in this page or else in a later one, which it fetches."""
        while self._taken == len(self._page.keys):
            if (page := self._pages.next(self._next_page_size())) is None:
                return False
            self._page, self._taken = page, 0
        return True

    def _next_page_size(self) -> int:
        if not self._chunk_size:
            return self.page_size
        if self._rows.has_instances:
            # An instance may be saved, so it is not read before its chunk begins.
            return min(self.page_size, max(self._chunk_size - len(self._chunk_keys), 1))
        if self._rows.names and self.page_size == PAGE_SIZE:
            return max(PAGE_SIZE, min(self._chunk_size, MAX_BLOCK_BYTES // self._rows.width))
        return self.page_size


def flat_size(columns: Sequence[Sequence[Any]]) -> int | None:
    """Return about how much memory the values take, or None if some may hold other values."""
    size = 0
    for column in columns:
        if not (kinds := set(map(type, column))) <= ATOMS:
            return None
        size += CELL_BYTES * len(column)
        if kinds & {str, bytes}:
            size += sum(map(length_hint, column))
    return size
