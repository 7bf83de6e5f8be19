"""`Counters`: how many items a step has read, written and skipped."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import add, attrgetter


@dataclass(frozen=True, kw_only=True)
class Counters:
    """The counts of one step, or the sum of several. Adding two gives their sum."""

    read_count: int = 0
    write_count: int = 0
    filter_count: int = 0
    read_skip_count: int = 0
    process_skip_count: int = 0
    write_skip_count: int = 0
    commit_count: int = 0
    rollback_count: int = 0
    created_count: int = 0
    updated_count: int = 0
    unchanged_count: int = 0
    missing_count: int = 0

    @property
    def skip_count(self) -> int:
        """The items skipped while reading, processing or writing."""
        return self.read_skip_count + self.process_skip_count + self.write_skip_count

    @property
    def record_count(self) -> int:
        """The records taken from the reader, including those that could not be read."""
        return self.read_count + self.read_skip_count

    def counts(self) -> dict[str, int]:
        """Return Spring Batch's eight counters by name."""
        return {name: getattr(self, name) for name in COUNTERS}

    def row_counts(self) -> dict[str, int]:
        """Return, by name, how many items a `ModelWriter` created, updated and left unchanged."""
        return {name: getattr(self, name) for name in ROW_COUNTERS}

    def __add__(self, other: "Counters") -> "Counters":
        return Counters(**dict(zip(ALL, map(add, _values(self), _values(other)), strict=True)))

    @staticmethod
    def total(parts: "Sequence[Counters]") -> "Counters":
        """Return the sum of each counter."""
        return Counters(**{name: sum(map(attrgetter(name), parts)) for name in ALL})


ALL = tuple(counter.name for counter in fields(Counters))
ROW_COUNTERS = ("created_count", "updated_count", "unchanged_count")
IN_CONTEXT = (*ROW_COUNTERS, "missing_count")
COUNTERS = tuple(name for name in ALL if name not in IN_CONTEXT)
"""Those that have a column in history."""
_values = attrgetter(*ALL)
