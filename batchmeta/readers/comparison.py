"""Finds the records of a file that were already loaded from other files.

A spreadsheet rewrites quotes, line ends and numbers, and people add, delete and sort rows. So
records are paired by their values, wherever they stand.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from enum import Enum, auto
from functools import cached_property
from itertools import chain, islice, product, zip_longest
from typing import Any, NamedTuple

from batchmeta.exceptions import InputChanged, InputError, ReadError
from batchmeta.readers.base import Position
from batchmeta.readers.line_set import LineSet
from batchmeta.readers.sources import rereading
from batchmeta.readers.stream import with_bad_records
from batchmeta.tables.cells import FormattedNumber, cell_text, significant
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.evidence import BATCH, has_open_date, has_open_number, survey
from batchmeta.tables.skip_export import ADDED_COLUMNS, origin_of, with_carried_options
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.tables.table import Table

MAX_UNPAIRED = 200_000
MAX_PAIRS_TRIED = 10_000
RECORDS_PER_STOP_CHECK = 20_000
ALIKE = 0.5
COLUMN_BITS = 0xFFFFFF
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
MAY_BE_NUMBER_OR_DATE = re.compile(r"\W{0,3}\d")


class OldFileUnreadable(Exception):
    """The old file is gone, or no longer has the committed records."""


class Fate(Enum):
    """What has become of a record."""

    DONE = auto()
    SKIPPED = auto()
    UNREAD = auto()


class Record(NamedTuple):
    """An item or a bad record, with its number among those that are compared."""

    number: int
    line: int
    item: Any
    fate: Fate


class Unpaired(NamedTuple):
    """A record without a partner. It has only hashes of its cells, since there may be many."""

    number: int
    line: int
    cells: frozenset[int]
    """The lowest bits of each hash depend only on its column."""
    fate: Fate
    origin: int | None
    """In a download of skipped rows, a hash of where and why it was skipped."""


Pair = tuple[Unpaired, Unpaired]


@dataclass
class Side:
    """One of the two files. Of the old one, the records up to `position` are committed."""

    reader: Any
    left_out: Container[int] = ()
    position: Position | None = None
    skipped: Container[int] = ()

    def __post_init__(self) -> None:
        self.table: Table = self.reader.table or Table(self.reader.source or "-")
        self.is_download = False
        """Whether it is a download of skipped rows. Known once a record has been read."""
        self.passed = 0
        """How many of the records read so far were left out."""
        self.sides: list[Side] = []
        """Whose notations a cell is tried in."""
        self._rows_again = rereading(self.reader)
        self._is_sample = False

    @cached_property
    def notation(self) -> Notation:
        """That of the table's options. Known once a record has been read."""
        return Notation((), None).with_options_of(self.table)

    @cached_property
    def inferred(self) -> dict[str, Notation]:
        """Each column's notation, with what the file shows. This reads the file again."""
        with suppress(InputError):
            rows = self._rows_again() if self._rows_again else ()
            found = survey(islice(rows, BATCH if self._is_sample else None))
            return {key: self.notation.without(each) for key, each in found.items()}
        return {}

    def records(
        self, is_compared: Callable[[Any], bool] = lambda item: True, *, is_sample: bool = False
    ) -> Generator[Record, None, None]:
        """Yield the records that were not left out, and end at an error past the committed ones."""
        is_committed, number, self._is_sample = self.position is not None, 0, is_sample
        with closing(self.reader) as reader:
            try:
                for count, item in enumerate(with_bad_records(reader, None), 1):
                    line = reader.line or count
                    if isinstance(item, ReadError):
                        rows = item.rows or [item.item]
                        item = rows[0] if len(rows) == 1 else rows
                    if count == 1 and origin_of(item):
                        self.table = with_carried_options(self.table, [item])
                        self.is_download = True
                    if line in self.left_out:
                        self.passed += 1
                    elif is_compared(item):
                        fate = Fate.SKIPPED if line in self.skipped else Fate.DONE
                        yield Record(number, line, item, fate if is_committed else Fate.UNREAD)
                        number += 1
                    if is_committed and [*reader.position()] == [*(self.position or ())]:
                        is_committed = False
            except InputError:
                if self.position is None and not is_sample:
                    raise
        if is_committed:
            raise OldFileUnreadable

    def item_on(self, line: int) -> Any:
        whole = Side(self.reader)
        return next(record.item for record in whole.records() if record.line == line)

    def cells(self, item: Any) -> dict[str, Any]:
        """Return the values of a record that are not empty, by column."""
        named = item if isinstance(item, Mapping) else {"": item}
        values = {str(k): self._value(k, v) for k, v in named.items() if k not in ADDED_COLUMNS}
        return {key: value for key, value in values.items() if value != ""}

    def _value(self, key: str, cell: Any) -> Any:
        """Return one form for all that a spreadsheet might make of a value."""
        if isinstance(cell, Mapping):
            return frozenset(self.cells(cell).items())
        if isinstance(cell, list | tuple):
            return tuple(self._value(key, each) for each in cell)
        if isinstance(cell, FormattedNumber) and cell.text.isdecimal():
            cell = cell.text
        if isinstance(cell, str) and MAY_BE_NUMBER_OR_DATE.match(cell):
            for notation in self._notations(key, cell):
                if not isinstance(cell := as_read(notation, cell), str):
                    break
        if type(cell) is not bool and isinstance(cell, int | float | Decimal):
            number = significant(cell) if isinstance(cell, float) else Decimal(cell)
            return str(number.normalize(EXACT))
        if isinstance(cell, date) and not isinstance(cell, datetime):
            cell = datetime.combine(cell, time())
        text = "" if cell is None else "\n".join(cell_text(cell).splitlines())
        return text.lower() if text.lower() in ("true", "false") else text

    def _notations(self, key: str, cell: str) -> Iterator[Notation]:
        yield from (side.notation for side in self.sides)
        if has_open_number([cell]) or has_open_date([cell]):
            yield from (side.inferred[key] for side in self.sides if key in side.inferred)
            yield Notation((), None)


@dataclass
class Comparison:
    """Pairs the records of two files, and adds to `done` the new file's lines that are loaded."""

    old: Side
    new: Side
    done: LineSet
    is_same_file: bool = False
    """Whether only the options differ, so that a record is known by its line."""
    is_correction: bool = False
    """Whether the new file replaces the old one in its step, which keeps the skipped items."""
    key: Sequence[str] | None = None
    """The columns by which the writer finds a stored row. A row that has them cannot double."""
    limit: int | None = None
    """How many records of each file to look at."""
    check_stop: Callable[[], None] = lambda: None

    shared: int = field(default=0, init=False)
    """How many records are in both files, whether or not they have been loaded."""
    is_cut_short: bool = field(default=False, init=False)
    """Whether it has reached the limit, so that a file may have more records."""
    changed: dict[int, int] = field(default_factory=dict, init=False)
    """The old and the new line of each loaded record that has other values now."""
    gone: list[int] = field(default_factory=list, init=False)
    """The lines of the loaded records that the new file lacks."""
    still_skipped: set[int] = field(default_factory=set, init=False)
    """In a correction, the old lines of the skipped records that nobody has mended."""

    def __post_init__(self) -> None:
        self._unpaired: list[dict[int, list[Unpaired]]] = [{}, {}]
        self._unshared_columns: set[str] = set()
        self._last_pair, self._is_in_order = (-1, -1), True
        is_sample = self.limit is not None
        with (
            closing(self.old.records(self._may_double, is_sample=is_sample)) as olds,
            closing(self.new.records(self._is_compared, is_sample=is_sample)) as news,
        ):
            pairs = islice(zip_longest(olds, news), self.limit)
            if first := next(pairs, None):
                self._prepare(*first)
                self._pair_equal(chain([first], pairs))
        self._pair_similar()

    def difference(self, old_line: int) -> str:
        """Say how the loaded record on a line of the old file differs in the new one."""
        name, before = self.new.reader.source, self.old.item_on(old_line)
        if old_line not in self.changed:
            return f"{name} lacks what was line {old_line}: {_shown(before)}."
        line = self.changed[old_line]
        where, after = f"{name}, line {line}", self.new.item_on(line)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            was, now = self.old.cells(before), self.new.cells(after)
            key = next(k for k in {**before, **after} if was.get(str(k)) != now.get(str(k)))
            where, before, after = f"{where}, column {key}", before.get(key), after.get(key)
            if before == after:
                return f"{where}: {_shown(after)} is now read as another value."
        return f"{where}: {_shown(before)} is now {_shown(after)}."

    def _may_double(self, item: Any) -> bool:
        return may_double(item, self.key)

    def _is_compared(self, item: Any) -> bool:
        # A mended row of a download was skipped, though another row may have the same values.
        source, line = origin_of(item) or ("", 0)
        was_skipped = source == self.old.table.file.base_name and line in self.old.skipped
        return not was_skipped and self._may_double(item)

    def _prepare(self, was: Record | None, now: Record | None) -> None:
        # A cell that its own table's options cannot read may be in the other's format.
        self.old.sides, self.new.sides = [self.old, self.new], [self.new, self.old]
        same_nulls = self.old.table.null_values == self.new.table.null_values
        self._is_read_alike = vars(self.old.notation) == vars(self.new.notation) and same_nulls
        rows = [set(r.item) for r in (was, now) if r and isinstance(r.item, TableRow)]
        if len(rows) == 2 and len(rows[0] & rows[1]) * 2 > min(map(len, rows)):
            self._unshared_columns = rows[0] ^ rows[1]

    def _pair_equal(self, pairs: Iterator[tuple[Record | None, Record | None]]) -> None:
        olds, news = self._unpaired
        for count, (was, now) in enumerate(pairs):
            if count % RECORDS_PER_STOP_CHECK == 0:
                self.check_stop()
            self.is_cut_short = count + 1 == self.limit
            is_past = not was or was.fate is Fate.UNREAD
            is_settled = (is_past and not olds) or not (now or news or self.is_correction)
            if is_settled and not self.limit:
                return
            if was and now and self._is_read_alike and was.item == now.item:
                self._pair(was, now, is_equal=True)
                continue
            if was:
                self._offer(self.old, was, olds, news, is_alone=not now)
            if now:
                self._offer(self.new, now, news, olds, is_alone=not was)
            # Once a file has ended, the rest of the other is no sign that the two differ.
            if was and now and len(olds) + len(news) > MAX_UNPAIRED:
                raise InputChanged(
                    f"{self.new.reader.source} differs from the earlier file in too many records, "
                    "so there is no telling which are already done. Correct the earlier file "
                    "again, and leave its rows in their order.",
                    advises_new_instance=False,
                )

    def _offer(
        self,
        side: Side,
        record: Record,
        own: dict[int, list[Unpaired]],
        others: dict[int, list[Unpaired]],
        *,
        is_alone: bool,
    ) -> None:
        cells = side.cells(record.item)
        shared = frozenset(pair for pair in cells.items() if pair[0] not in self._unshared_columns)
        digest = record.line if self.is_same_file else hash(shared)
        hashes = frozenset(hash(c) & ~COLUMN_BITS | hash(c[0]) & COLUMN_BITS for c in cells.items())
        origin = origin_of(record.item)
        skip = hash((origin, str(record.item["_error"]))) if origin else None
        offered = Unpaired(record.number, record.line, hashes, record.fate, skip)
        if digest not in others:
            # Once the other file has ended, only so many could still be versions of its records.
            if not is_alone or len(own) <= len(others) + MAX_PAIRS_TRIED:
                own.setdefault(digest, []).append(offered)
            return
        partner = others[digest].pop(0)
        if not others[digest]:
            del others[digest]
        was, now = (offered, partner) if side is self.old else (partner, offered)
        self._pair(was, now, is_equal=was.cells == now.cells)

    def _pair(self, was: Record | Unpaired, now: Record | Unpaired, *, is_equal: bool) -> None:
        self.shared += 1
        self._is_in_order &= was.number > self._last_pair[0] and now.number > self._last_pair[1]
        self._last_pair = was.number, now.number
        if was.fate is Fate.DONE:
            self.done.add(now.line)
            if not is_equal:
                self.changed[was.line] = now.line
        elif was.fate is Fate.SKIPPED and self.is_correction and is_equal and self._is_read_alike:
            self.done.add(now.line)
            self.still_skipped.add(was.line)

    def _pair_similar(self) -> None:
        """Take records for changes of others, if the new file is a version of the old one."""
        old_gaps, new_gaps = (self._gaps(unpaired) for unpaired in self._unpaired)
        olds, news = ([*chain.from_iterable(gaps.values())] for gaps in (old_gaps, new_gaps))
        mended_again = [*_of_same_skip(olds, news)]
        filled_in = [*_equal_where_both_are_filled(olds, news)]
        likely = (
            _likely_pairs(old_gaps[gap], new_gaps[gap], in_order=self._is_in_order)
            for gap in old_gaps
        )
        pairs = _one_to_one(chain(mended_again, filled_in, *likely))
        mended = (pair for pair in pairs if pair[0].fate is Fate.SKIPPED)
        kept = len(_one_to_one(chain(filled_in, mended)))
        if not self._is_new_version(kept, olds, news):
            pairs = _one_to_one(mended_again)
        for was, now in pairs:
            if was.fate is Fate.DONE:
                self.done.add(now.line)
                self.changed[was.line] = now.line
        self.gone = [w.line for w in olds if w.fate is Fate.DONE and w.line not in self.changed]

    def _is_new_version(self, kept: int, olds: list[Unpaired], news: list[Unpaired]) -> bool:
        """Whether the new file has most of the old one. Otherwise a similar record is a new one.

        `kept` of the unpaired old records are there too, mended or with another column filled.
        """
        if self.is_correction:
            return True
        if self.old.is_download or self.new.is_download:
            # Mended rows belong to a whole file, most of which other imports have loaded.
            return not self.new.is_download and self.new.passed > len(news)
        found = self.shared + kept + min(self.old.passed, self.new.passed)
        read = self.shared + sum(was.fate is not Fate.UNREAD for was in olds) + self.old.passed
        return found * 2 > read

    def _gaps(self, unpaired: dict[int, list[Unpaired]]) -> dict[int, list[Unpaired]]:
        """Group records by how many paired ones come before them, which is alike in both files."""
        gaps = defaultdict(list)
        for rank, record in enumerate(sorted(chain.from_iterable(unpaired.values()))):
            gaps[record.number - rank if self._is_in_order else 0].append(record)
        return gaps


def may_double(item: Any, key: Sequence[str] | None) -> bool:
    """Whether a record lacks one of the columns by which the writer finds a stored row."""
    if key is None or not isinstance(item, Mapping):
        return True
    # A relation's column may be `brand`, `brand_id` or `brand__code`.
    filled = {str(name).partition("__")[0] for name, v in item.items() if v not in ("", None)}
    return any(filled.isdisjoint((name, f"{name}_id", "pk")) for name in key)


def _one_to_one(pairs: Iterable[Pair]) -> list[Pair]:
    """Keep only the first pair that each record is in."""
    kept, olds, news = [], set(), set()
    for was, now in pairs:
        if was.line not in olds and now.line not in news:
            olds.add(was.line)
            news.add(now.line)
            kept.append((was, now))
    return kept


def _of_same_skip(olds: list[Unpaired], news: list[Unpaired]) -> Iterator[Pair]:
    """Pair the versions of a skipped row. Two files may have one name, so they must be alike."""
    skips = {was.origin: was for was in olds if was.origin is not None}
    pairs = ((skips[now.origin], now) for now in news if now.origin in skips)
    return (pair for pair in pairs if _likeness(pair) >= ALIKE)


def _equal_where_both_are_filled(olds: list[Unpaired], news: list[Unpaired]) -> Iterator[Pair]:
    """Pair the records that differ only in columns which one side leaves empty throughout."""
    before, after = ({c & COLUMN_BITS for r in side for c in r.cells} for side in (olds, news))
    both = before & after
    if before == after or len(both) < len(before | after) * ALIKE:
        return

    def digest(record: Unpaired) -> int:
        return hash(frozenset(cell for cell in record.cells if cell & COLUMN_BITS in both))

    waiting = defaultdict(list)
    for was in reversed(olds):
        waiting[digest(was)].append(was)
    for now in news:
        if partners := waiting.get(digest(now)):
            yield partners.pop(), now


def _likeness(pair: Pair) -> float:
    was, now = pair[0].cells, pair[1].cells
    return len(was & now) / max(len(was), len(now), 1)


def _likely_pairs(olds: list[Unpaired], news: list[Unpaired], *, in_order: bool) -> list[Pair]:
    """Return the records that may be versions of each other, the likeliest first."""
    in_place = zip(olds, news, strict=True) if in_order and len(olds) == len(news) else ()
    elsewhere = product(olds, news) if len(olds) * len(news) <= MAX_PAIRS_TRIED else ()
    pairs = [*filter(_likeness, in_place), *(p for p in elsewhere if _likeness(p) >= ALIKE)]
    # The sort is stable, so a record in the same place wins a tie.
    return sorted(pairs, key=lambda pair: -_likeness(pair))


def _shown(value: Any) -> str:
    def flat(each: Any) -> str:
        each = list(each.values()) if isinstance(each, Mapping) else each
        return ", ".join(map(flat, each)) if isinstance(each, list) else cell_text(each)

    return f"“{'' if value is None else flat(value)[:100]}”"
