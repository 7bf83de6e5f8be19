"""What a preview keeps of its chunks: counts and samples, in memory that does not grow."""

import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError

from batchmeta.definitions.policies import Skip
from batchmeta.engine.history import FIELD_NAMES
from batchmeta.exceptions import ReadError
from batchmeta.repository.records import StepRecord
from batchmeta.results.jsonable import to_json
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import Skipped, brief
from batchmeta.writers.id_set import IdSet
from batchmeta.writers.journal_entry import RowId
from batchmeta.writers.key_log import KeyLog
from batchmeta.writers.reporting import Change

CHANGES_SAMPLED = 10
ERRORS_SAMPLED = 50
ROWS_LISTED = 100
MOST_FIELDS = 100
VALUE_LENGTH = 200
REFUSALS = Skip(ReadError, ValidationError, IntegrityError, DataError, limit=None)
"""A preview goes on past these, whatever the step's own `Skip` is, to report them all."""


@dataclass
class StepPreview:
    """The samples of one step."""

    room: Counter[str] = field(
        default_factory=lambda: Counter(create=CHANGES_SAMPLED, update=CHANGES_SAMPLED)
    )
    changes: list[dict[str, Any]] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)
    errors_by_field: Counter[str] = field(default_factory=Counter)
    key_log: KeyLog = field(default_factory=KeyLog)
    failure: str | None = None
    """What would end the real step, if anything."""
    going: list[str] = field(default_factory=list)
    """The first rows that would be deleted or deactivated."""
    missing: IdSet | None = None
    """The rows that the input lacks. Confirming the preview removes no others."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What only a step that removes rows reports."""

    def list_going(
        self, ids: Sequence[RowId], describe: Callable[[Sequence[RowId]], dict[RowId, str]]
    ) -> None:
        """Add rows that would go, while there is room."""
        if some := ids[: ROWS_LISTED - len(self.going)]:
            self.going += map(_cut, describe(some).values())

    def add(self, changes: Iterable[tuple[int | None, Change]], skips: Sequence[Skipped]) -> None:
        """Take in one chunk: its changes, each after its line, and its skipped items."""
        for line, change in changes:
            if self.room[change.action]:
                self.room[change.action] -= 1
                fields = {name: list(map(_sample, pair)) for name, pair in change.fields.items()}
                what = {"action": change.action, "key": _sample(change.key), "fields": fields}
                self.changes.append({"line": line, **what})
        self.errors += map(brief, skips[: ERRORS_SAMPLED - len(self.errors)])
        for name in (name for skip in skips for name in skip.errors or ["__all__"]):
            if name in self.errors_by_field or len(self.errors_by_field) < MOST_FIELDS:
                self.errors_by_field[name] += 1


class Preview:
    """The samples of each step. A partition's count as its step's."""

    def __init__(self) -> None:
        self._steps: dict[str, StepPreview] = defaultdict(StepPreview)

    def of_step(self, name: str, partition: str | None) -> StepPreview:
        """Return where a running step keeps its samples."""
        return self._steps[partition.rpartition(":")[0] if partition else name]

    def report(self, outcome: StepOutcome, row: StepRecord) -> dict[str, Any]:
        """Return a step's share of the preview's result, given its outcome and its last row."""
        step = self._steps[outcome.name]
        return {
            "read": outcome.record_count,
            "written": outcome.write_count,
            "created": outcome.created_count,
            "updated": outcome.updated_count,
            "unchanged": outcome.unchanged_count,
            **step.extras,
            **(
                {"missing": outcome.missing_count, "missing_rows": step.going}
                if step.extras
                else {}
            ),
            "filtered": outcome.filter_count,
            "skipped": outcome.skip_count,
            "changes": step.changes,
            "errors": step.errors,
            "errors_by_field": dict(step.errors_by_field),
            "failure": step.failure or row.reason or None,
            **asdict(outcome.notes),
            "notices": [*outcome.notes.notices, *step.key_log.notices()],
            "field_names": row.checkpoint.get(FIELD_NAMES, []),
        }


def _sample(value: Any) -> Any:
    try:
        return to_json(value, _cut)
    except ValueError:
        # Too long or too deep even with its texts cut, so show how it begins.
        return f"{reprlib.repr(value)[:VALUE_LENGTH]}…"


def _cut(value: Any) -> Any:
    is_long = isinstance(value, str) and len(value) > VALUE_LENGTH
    return f"{value[:VALUE_LENGTH]}…" if is_long else value
