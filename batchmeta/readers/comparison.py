"""Compares a corrected file with the one whose first records are committed.

A spreadsheet rewrites quotes, line ends and numbers, and people add and delete rows. So records are
paired by their values, wherever they stand.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from datetime import date, datetime, time
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from batchmeta.exceptions import InputChanged, InputError, ReadError
from batchmeta.readers.base import Position
from batchmeta.readers.stream import with_bad_records
from batchmeta.tables.cells import FormattedNumber, cell_text, significant
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation

MAX_UNPAIRED = 200_000
RECORDS_PER_STOP_CHECK = 20_000
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
KEEP_THE_ROWS = "Correct the earlier file again, and leave its rows and their order as they are."


class OldFileUnreadable(Exception):
    """The old file is gone, or no longer has the committed records."""


class Record(NamedTuple):
    """An item or a bad record, and the position after it."""

    line: int | None
    item: Any
    position: Position


class Side:
    """One of the two files, with those of its records that have no partner in the other yet."""

    def __init__(self, reader: Any, other: Any) -> None:
        self.reader = reader
        plain = Notation((), None)
        self.notation = plain.with_options_of(reader.table)
        # A cell that its own table's options cannot read may be in the other's format.
        self._other_notation = plain.with_options_of(other.table)
        self.unpaired: dict[int, deque[int]] = defaultdict(deque)

    def records(self) -> Iterator[Record]:
        with closing(self.reader) as reader:
            for item in with_bad_records(reader, None):
                cells = item.rows or item.item if isinstance(item, ReadError) else item
                yield Record(reader.line, cells, reader.position())

    def record(self, index: int) -> Record | None:
        return next(islice(self.records(), index, None), None) if index >= 0 else None

    def indexes(self, below: int) -> list[int]:
        return sorted(at for each in self.unpaired.values() for at in each if at < below)

    def value(self, cell: Any) -> Any:
        """Return one form for all that a spreadsheet might make of a value."""
        if isinstance(cell, Mapping):
            values = ((str(key), self.value(each)) for key, each in cell.items())
            return frozenset(pair for pair in values if pair[1] != "")
        if isinstance(cell, list | tuple):
            return tuple(map(self.value, cell))
        is_code = isinstance(cell, FormattedNumber) and cell.text.isdecimal()
        cell = as_read(self._other_notation, as_read(self.notation, cell.text if is_code else cell))
        if type(cell) is not bool and isinstance(cell, int | float | Decimal):
            number = significant(cell) if isinstance(cell, float) else Decimal(cell)
            return str(number.normalize(EXACT))
        if isinstance(cell, date) and not isinstance(cell, datetime):
            cell = datetime.combine(cell, time())
        text = "" if cell is None else "\n".join(cell_text(cell).splitlines())
        return text.lower() if text.lower() in ("true", "false") else text


class Comparison:
    """Works out `position`, where the new file goes on, and any `difference` before that."""

    position: Position | None = None
    difference = ""

    def __init__(self, old: Any, new: Any, position: Position, check_stop: Callable[[], None]):
        self._old, self._new = Side(old, new), Side(new, old)
        self._stored = position
        self._committed: int | None = None
        """How many of the old file's records are committed. None until that is known."""
        # As indexes in the old file and in the new one. `done` is committed, and `todo` is not.
        self._last_done = (-1, -1)
        self._first_todo: tuple[int, int] | None = None
        self._unpaired_count = 0
        if ends := self._pair_all(check_stop):
            self._settle(*ends)

    def _pair_all(self, check_stop: Callable[[], None]) -> tuple[int, int] | None:
        """Return how many records each file has, or None if the committed ones are the same."""
        old, new, counts = self._old, self._new, [0, 0]
        read_alike = vars(old.notation) == vars(new.notation)
        with closing(self._old_records()) as olds, closing(new.records()) as news:  # type: ignore[type-var]
            for index, (was, now) in enumerate(zip_longest(olds, news)):
                if index % RECORDS_PER_STOP_CHECK == 0:
                    check_stop()
                counts = [counts[0] + bool(was), counts[1] + bool(now)]
                if was and now and read_alike and was.item == now.item:
                    self._pair(index, index)
                else:
                    self._offer(old, was, index)
                    self._offer(new, now, index)
                if index + 1 == self._committed and now and not self._unpaired_count:
                    self.position = now.position
                    return None
                if self._unpaired_count > MAX_UNPAIRED:
                    raise self._cannot_resume("differs from the earlier one in too many records")
        return counts[0], counts[1]

    def _old_records(self) -> Iterator[Record]:
        try:
            for count, record in enumerate(self._old.records(), 1):
                if self._committed is None and list(record.position) == list(self._stored):
                    self._committed = count
                yield record
        except InputError:
            pass  # Past the checkpoint, this is likely to be what was corrected.
        if self._committed is None:
            raise OldFileUnreadable

    def _offer(self, side: Side, record: Record | None, index: int) -> None:
        if record is None:
            return
        other = self._new if side is self._old else self._old
        digest = hash(side.value(record.item))
        if digest not in other.unpaired:
            side.unpaired[digest].append(index)
            self._unpaired_count += 1
            return
        partner = other.unpaired[digest].popleft()
        if not other.unpaired[digest]:
            del other.unpaired[digest]
        self._unpaired_count -= 1
        self._pair(*((index, partner) if side is self._old else (partner, index)))

    def _pair(self, old: int, new: int) -> None:
        if self._committed is None or old < self._committed:
            self._last_done = max(old, self._last_done[0]), max(new, self._last_done[1])
        else:
            first = self._first_todo or (old, new)
            self._first_todo = min(old, first[0]), min(new, first[1])

    def _settle(self, old_count: int, new_count: int) -> None:
        """Find the end of the committed part, between the last pair in it and the first after."""
        assert self._committed is not None
        done, todo = self._last_done, self._first_todo or (old_count, new_count)
        if done[1] > todo[1]:
            raise self._cannot_resume("has its rows in another order")
        old_gap, new_gap = todo[0] - done[0] - 1, todo[1] - done[1] - 1
        committed_gap = self._committed - done[0] - 1 if new_gap else 0
        if committed_gap and new_gap != old_gap:
            raise self._cannot_resume(
                "has rows changed and also added or deleted where the job stopped"
            )
        passed = done[1] + 1 + committed_gap
        last = self._new.record(passed - 1)
        self.position = last and last.position
        gone, come = self._old.indexes(self._committed), self._new.indexes(passed)
        if gone or come:
            rest = f"the rows after line {last.line}" if last else "every row"
            self.difference = (
                f"{self._first_difference(gone, come)} Records that differ: "
                f"{max(len(gone), len(come)):,} of the {self._committed:,} that are already done. "
                f"Going on would leave those as they are, and load {rest} of the new file."
            )

    def _first_difference(self, gone: list[int], come: list[int]) -> str:
        old, new, name = self._old, self._new, self._new.reader.source
        was = old.record(gone[0]) if gone and gone[0] <= min(come, default=gone[0]) else None
        now = new.record(come[0]) if come and come[0] <= min(gone, default=come[0]) else None
        if not (was and now):
            either, change = (was, "lacks what was") if was else (now, "has a new record on")
            assert either
            return f"{name} {change} line {either.line}: {_shown(either.item)}."
        where, before, after = f"{name}, line {now.line}", was.item, now.item
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            keys = (
                k
                for k in {**before, **after}
                if old.value(before.get(k)) != new.value(after.get(k))
            )
            key = next(keys)
            where, before, after = f"{where}, column {key}", before.get(key), after.get(key)
            if before == after:
                return f"{where}: {_shown(after)} is now read as another value."
        return f"{where}: {_shown(before)} is now {_shown(after)}."

    def _cannot_resume(self, reason: str) -> InputChanged:
        return InputChanged(
            f"{self._new.reader.source} {reason}, so there is no telling which of its records are "
            f"already done. {KEEP_THE_ROWS}"
        )


def _shown(value: Any) -> str:
    def flat(each: Any) -> str:
        each = list(each.values()) if isinstance(each, Mapping) else each
        return ", ".join(map(flat, each)) if isinstance(each, list) else cell_text(each)

    return f"“{'' if value is None else flat(value)[:100]}”"
