"""The two ways to page a queryset so that no edit can make a row come twice, or not at all."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import F, Max, QuerySet

from batchmeta.databases.large_results import streamed
from batchmeta.readers.base import MAX_BLOCK_BYTES, Position
from batchmeta.readers.queryset.key_list import ENTRIES_PER_LINE, KeyList
from batchmeta.readers.queryset.keyset import Keyset
from batchmeta.readers.queryset.rows import SIZE, Fetcher, Key
from batchmeta.tables.item_columns import pick
from batchmeta.utils.batches import batched

PAGES_SIZED = 10
MOST_SIZED = 40_000


class Page(NamedTuple):
    """Some items, each with its key and with what the position after it is made of."""

    items: Sequence[Any] = ()
    keys: Sequence[Key] = ()
    marks: Sequence[Any] = ()


class IdPages:
    """Asks for the rows after the last one's auto-incremented id.

    It stops at the highest id that there was at first, so rows that the job adds are not read.
    """

    def __init__(self, rows: Fetcher, keyset: Keyset, position: Position) -> None:
        self._rows, self._descending = rows, keyset.terms[0].descending
        self._mark = position["key"][0] if "key" in position else None
        table = rows.queryset.model._base_manager.using(rows.queryset.db)
        self._highest = position.get("highest") or table.aggregate(id=Max("pk"))["id"] or 0
        self._queryset, sized = self._ordered(rows.queryset), rows.sized()
        self._sized = None if sized is None else self._ordered(sized).values_list("pk", SIZE)
        self._sizes: list[tuple[int, int]] = []
        """The ids and sizes of the next rows, which are asked for before the rows themselves."""
        self._is_finished = False

    def next(self, limit: int) -> Page | None:
        """Return up to `limit` more rows, or None at the end."""
        if self._is_finished:
            return None
        rows, end = self._after(self._queryset, self._mark), None
        if self._sized is not None:
            if not self._sizes:
                count = min(PAGES_SIZED * limit, MOST_SIZED)
                self._sizes = list(self._after(self._sized, self._mark)[:count])
            if not (ahead := self._sizes[:limit]):
                return None
            end, _ = ahead[fitting(ahead) - 1]
            rows = rows.filter(pk__gte=end) if self._descending else rows.filter(pk__lte=end)
        items, found = self._rows.fetch_all(rows[:limit])
        items, keys = self._rows.without_repeats(items, found)
        self._mark = keys[-1] if len(found) == limit else end
        if (mark := self._mark) is None:
            self._is_finished = True
        else:
            sign = -1 if self._descending else 1
            del self._sizes[: bisect_right(self._sizes, sign * mark, key=lambda s: sign * s[0])]
        return Page(items, keys, keys)

    def position(self, mark: int) -> dict[str, Any]:
        """Return its share of the position after a row."""
        return {"key": [mark], "highest": self._highest}

    def count_after(self, position: Position) -> int:
        """Count the rows that are left."""
        return self._after(self._queryset, position["key"][0]).count()

    def close(self) -> None:
        """It holds nothing."""

    def _ordered(self, rows: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        # By F(), since "pk" would stand for a parent model's own ordering.
        order = F("pk").desc() if self._descending else F("pk").asc()
        return rows.filter(pk__lte=self._highest).order_by(order)

    def _after(self, rows: QuerySet[Any, Any], mark: int | None) -> QuerySet[Any, Any]:
        if mark is None:
            return rows.all()
        return rows.filter(pk__lt=mark) if self._descending else rows.filter(pk__gt=mark)


class ListedPages:
    """Lists the rows' keys in one statement, and asks for the rows by those.

    A value that sorts a row can change, so the last row's value cannot tell which are left.
    """

    def __init__(self, rows: Fetcher, keyset: Keyset, position: Position) -> None:
        self._rows, self._is_by_key = rows, keyset.is_by_key and not keyset.terms[0].descending
        self._passed = position.get("passed", 0)
        if "list" in position:
            self.list = KeyList.open(position["list"], position["length"])
        else:
            # Release 0.2 stored the last row's values, so the list is then of the rows after it.
            self.list = self._make_list(keyset, position.get("key"))
        self._entries = self.list.entries(self._passed)
        self._waiting: list[list[Any]] = []

    def next(self, limit: int) -> Page | None:
        """Return those of up to `limit` more rows that still match, or None at the end."""
        limit = min(limit, self._rows.keys_per_query)
        self._waiting += islice(self._entries, max(limit - len(self._waiting), 0))
        if not (entries := self._waiting[:limit]):
            return None
        entries = entries[: fitting(entries)]
        keys = [tuple(key) if type(key) is list else key for key, _ in entries]
        items, found = self._fetch(keys)
        places = dict(zip(found, range(len(found)), strict=True))
        matching = [at for at, key in enumerate(keys) if key in places]
        marks = [self._passed + at + 1 for at in matching]
        self._passed += len(keys)
        del self._waiting[: len(keys)]
        keys = [keys[at] for at in matching]
        return Page(pick(items, [places[key] for key in keys]), keys, marks)

    def position(self, mark: int) -> dict[str, Any]:
        """Return its share of the position after a row."""
        return {"list": self.list.name, "length": self.list.length, "passed": mark}

    def count_after(self, position: Position) -> int:
        """Count the rows that are left."""
        return int(self.list.length - position["passed"])

    def close(self) -> None:
        """Remove the temporary copy of the list."""
        self.list.stream.close()

    def _fetch(self, keys: list[Key]) -> tuple[Sequence[Any], Sequence[Key]]:
        rows = self._rows
        if self._is_by_key and rows.has_simple_key:
            # A range is far quicker than a list, unless many rows have been added to it.
            limit = 2 * len(keys)
            within = rows.queryset.filter(pk__range=(keys[0], keys[-1]))
            items, found = rows.fetch_all(within[:limit])
            if len(found) < limit:
                return rows.without_repeats(items, found)
        return rows.fetch(rows.queryset.filter(rows.having(keys)))

    def _make_list(self, keyset: Keyset, after: Sequence[Any] | None) -> KeyList:
        sized = self._rows.sized()
        rows = keyset.ordered(self._rows.queryset if sized is None else sized, after)
        columns = [*self._rows.aliases, *([] if sized is None else [SIZE])]
        with streamed(rows.values_list(*columns)) as found:
            return KeyList.of(self._list_entries(found))

    def _list_entries(self, found: Iterator[Any]) -> Iterator[tuple[Key, int]]:
        width, last = len(self._rows.aliases), None
        for some in batched(found, ENTRIES_PER_LINE):
            columns = [*zip(*some, strict=True), [0] * len(some)]
            for key, size in zip(self._rows.keys(columns[:width]), columns[width], strict=True):
                # A filter across a relation repeats a row for each match.
                if key != last:
                    yield key, int(size)
                last = key


def fitting(entries: Sequence[Sequence[Any]]) -> int:
    """Return how many rows make a page, given each one's key and size."""
    return max(bisect_right([*accumulate(map(itemgetter(1), entries))], MAX_BLOCK_BYTES), 1)
