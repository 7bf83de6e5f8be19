"""`GroupedReader`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import length_hint
from typing import Any

from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers.base import DescribedReader, Position, Reader
from batchmeta.readers.class_basis import class_basis
from batchmeta.readers.sources import as_reader
from batchmeta.readers.stream import Records, StreamReader, with_bad_records
from batchmeta.tables.spreadsheet import RowGroup
from batchmeta.tables.table import Table

MAX_GROUP_ROWS = 100_000
MAX_GROUP_BYTES = 64_000_000


@dataclass
class _Group:
    """The rows so far of one key, where they began, and the position after them."""

    line: int | None
    source: str | None
    key: tuple[Any, ...] | None = None
    rows: list[Any] = field(default_factory=list)
    end: Position | None = None
    problem: str = ""
    text_bytes: int = 0


class GroupedReader(StreamReader[dict[str, Any]]):
    """Yields one item for neighbouring rows that have the same value in `by`.

    The item has the values of the group's first row, and the list of its rows under `into`. A group
    commits or is skipped whole. `reader` is anything that `run.chunks` reads, and `by` may be a
    list of keys.
    """

    def __init__(
        self, reader: Reader[Any] | Table | Iterable[Any], by: str | Iterable[str], into: str
    ) -> None:
        self.reader: Any = as_reader(reader)
        self.by = (by,) if isinstance(by, str) else tuple(by)
        self.into = into
        self.line: int | None = None
        self.source: str | None = None
        self.table = getattr(self.reader, "table", None)
        self.reopens = getattr(self.reader, "reopens", True)

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        """Yield the groups after `position`. One with a bad row is a `ReadError`."""
        try:
            for group in self._groups(position):
                self.line, self.source = group.line, group.source
                yield self._item(group), group.end
        finally:
            getattr(self.reader, "close", lambda: None)()

    @property
    def notices(self) -> list[str]:
        """Those of the rows' reader."""
        return getattr(self.reader, "notices", [])

    def position_basis(self) -> dict[str, Any]:
        """Return that of the rows' reader, with what groups them."""
        if isinstance(self.reader, DescribedReader):
            basis = self.reader.position_basis()
        else:
            basis = {"kind": "rows"} | class_basis(type(self.reader))
        return basis | {"kind": f"{basis['kind']} in groups", "grouping": ", ".join(self.by)}

    def progress(self) -> float | None:
        """Return the share of the rows that has been read."""
        share: float | None = getattr(self.reader, "progress", lambda: None)()
        return share

    def finished(self, position: Position | None) -> None:
        """Tell the rows' reader that the step has completed."""
        getattr(self.reader, "finished", lambda position: None)(position)

    def with_parameter(self, current: Any, other: Any) -> "GroupedReader | None":
        rows = isinstance(self.reader, StreamReader) and self.reader.with_parameter(current, other)
        return GroupedReader(rows, self.by, self.into) if rows else None

    def _groups(self, position: Position | None) -> Iterator[_Group]:
        reader, group, doubt = self.reader, None, ""
        for row in with_bad_records(reader, position):
            line, source = getattr(reader, "line", None), getattr(reader, "source", None)
            is_bad = isinstance(row, ReadError)
            cells = (row.rows or [row.item])[0] if is_bad else row
            key = self._key(cells, is_bad=is_bad)
            if group and key and group.key and key != group.key:
                yield group
                group = None
            group = group or _Group(line, source)
            group.key = group.key or key
            problem = str(row) if is_bad else "" if key else self._no_key(line, source)
            group.problem = group.problem or problem or doubt
            # A row that could not be read at all may as well begin the next group.
            doubt = problem if is_bad and not key else ""
            group.rows.append(cells)
            group.end = reader.position()
            if len(group.rows) > MAX_GROUP_ROWS:
                raise InputError(f"More than {MAX_GROUP_ROWS:,} rows have one {self.by[0]}.")
            values = cells.values() if isinstance(cells, Mapping) else [cells]
            group.text_bytes += sum(map(length_hint, values))
            if group.text_bytes > MAX_GROUP_BYTES:
                raise InputError(
                    f"The rows of one {self.by[0]} take over {MAX_GROUP_BYTES:,} bytes."
                )
        if group:
            yield group

    def _key(self, cells: Any, *, is_bad: bool) -> tuple[Any, ...] | None:
        if not isinstance(cells, Mapping) or not all(name in cells for name in self.by):
            if is_bad:
                return None
            raise InputError(f"Rows are grouped by {', '.join(self.by)}, but have no such column.")
        key = tuple(cells[name] for name in self.by)
        return key if any(part not in (None, "") for part in key) else None

    def _no_key(self, line: int | None, source: str | None) -> str:
        where = f"{source}, line {line}" if source else "A row"
        return f"{where}: {self.by[0]} is empty. Repeat it on each row of its group."

    def _item(self, group: _Group) -> dict[str, Any] | ReadError:
        if group.problem:
            key = dict(zip(self.by, group.key or (), strict=False))
            return ReadError(group.problem, item=key | {self.into: group.rows}, rows=group.rows)
        item = RowGroup(group.rows[0], **{self.into: group.rows})
        item.into = self.into
        return item
