"""What a repository hands out: snapshots, with no link back to the store."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.utils import timezone

from batchmeta.definitions.statuses import RUNNING
from batchmeta.repository import contexts, row_counts
from batchmeta.results.counters import Counters

PARTITION = "partition"
FAN_OUT = "fan_out"
CHILDREN = "children"
SPLIT = "split"
SPLIT_MARKER = f'"{contexts.OURS}{SPLIT}":'
"""Is in the stored context of each partitioned step, where SQL can find it."""


@dataclass(frozen=True)
class Parameter:
    """A parameter as Spring Batch stores it: as text, beside the name of a Java class."""

    name: str
    type: str
    value: str
    identifying: bool


@dataclass(frozen=True)
class Instance:
    """A batch job with one set of identifying parameters, which `key` is a hash of."""

    id: int
    name: str
    key: str


@dataclass(frozen=True, kw_only=True)
class BaseRecord:
    """What an execution and a step have in common."""

    id: int
    version: int = 0
    status: str
    exit_code: str
    exit_message: str = field(default="", repr=False)
    create_time: datetime
    start_time: datetime | None = None
    end_time: datetime | None = None
    last_updated: datetime | None = None
    stored_context: str = field(repr=False)

    @property
    def context(self) -> dict[str, Any]:
        """What job code put in the context. Raises `InvalidContext` if it cannot be decoded."""
        return deepcopy(self._decoded[0])

    @property
    def checkpoint(self) -> dict[str, Any]:
        """The engine's part of the context. The dict is shared, so do not change it."""
        return self._decoded[1]

    @cached_property
    def _decoded(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return contexts.split(self.stored_context)

    @property
    def is_running(self) -> bool:
        """Whether the status is STARTING, STARTED or STOPPING."""
        return self.status in RUNNING

    @property
    def duration(self) -> timedelta | None:
        """How long it ran or, while it runs, how long it has run so far."""
        end = timezone.now() if self.is_running else self.end_time
        return end - self.start_time if self.start_time and end else None

    @property
    def reason(self) -> str:
        """The first line of `exit_message`, which sums it up."""
        return self.exit_message.partition("\n")[0]


@dataclass(frozen=True, kw_only=True)
class StepRecord(Counters, BaseRecord):
    """A step in one execution, with what it counted there."""

    execution_id: int
    name: str

    def __post_init__(self) -> None:
        vars(self).update(row_counts.read(self.id, self.stored_context))

    def with_counters(
        self, counters: Counters, context: Mapping[str, Any], checkpoint: Mapping[str, Any]
    ) -> "StepRecord":
        """Return the row with these counters and contexts. Some counters are kept in the latter."""
        counts: dict[str, Any] = counters.counts()
        checkpoint = {**checkpoint, **row_counts.entry(self.id, counters)}
        return replace(self, stored_context=contexts.join(context, checkpoint), **counts)

    @property
    def partition(self) -> str | None:
        """The partition that this step ran in, as `step:key`, or None."""
        noted = f'"{contexts.OURS}{PARTITION}"' in self.stored_context
        return self.checkpoint.get(PARTITION) if noted else None

    @property
    def is_partitioned(self) -> bool:
        """Whether the step has been split into partitions."""
        return SPLIT_MARKER in self.stored_context

    @property
    def has_children(self) -> bool:
        """Whether the step has queued child jobs."""
        return f'"{contexts.OURS}{FAN_OUT}":' in self.stored_context


def counted_once(steps: Iterable[StepRecord]) -> list[StepRecord]:
    """Return the rows that hold each count and each skipped item exactly once.

    A partitioned step is left out: its counters only repeat its partitions', once those have ended.
    """
    return [step for step in steps if not step.is_partitioned]


@dataclass(frozen=True, kw_only=True)
class Execution(BaseRecord):
    """One run of an instance, with its parameters and its steps in order."""

    instance: Instance
    parameters: tuple[Parameter, ...] = ()
    steps: list[StepRecord] = field(default_factory=list)
    is_first: bool = field(default=False, compare=False, repr=False)
    """`launch` may set it, to say that the instance has no earlier history to load."""

    @property
    def totals(self) -> Counters:
        """The sum of the steps' counters, with each partition counted once."""
        return Counters.total(counted_once(self.steps))
