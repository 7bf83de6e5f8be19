"""How a step hands work to the queue, and leaves the job's function until its wait is over."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

from batchmeta.definitions.definition import Request
from batchmeta.exceptions import Unwind
from batchmeta.repository.records import StepRecord


@dataclass(frozen=True)
class Part:
    """One partition as it is stored in its step's checkpoint: a body's name and parameters."""

    name: str
    """`step:key`, which is also the name of its first step's row."""
    body: str
    payload: dict[str, Any]
    defaulted: list[str] | None = None


class Dispatcher(Protocol):
    """What the engine needs of a queue that runs partitions and child jobs."""

    def completed(self) -> set[str]:
        """Name the parts that have completed, in any execution of the instance."""

    def reasons(self) -> dict[str, str]:
        """Say why parts did not complete in this execution."""

    def queue_children(
        self, step: StepRecord, requests: Iterable[Request], max_parallel: int | None
    ) -> int:
        """Queue child jobs in the caller's transaction, and return the id of their fan-out."""

    def resume_children(self, fan_out_id: int, max_parallel: int | None, *, retry: bool) -> bool:
        """Take up a fan-out again. After a failure or a stop, retry its unfinished children.

        Return whether that has to wait until they have ended. Then call it again, with `retry`.
        """


class Waits(Protocol):
    """What the engine needs of a queue in which a job can sleep, or wait for a message."""

    def begin(self, step_name: str, name: str, until: datetime | timedelta | None) -> int:
        """Store a wait in the caller's transaction, and return its id. A sleep has no `name`."""

    def is_over(self, wait_id: int) -> bool:
        """Say whether the wait can end. Call it with no transaction open."""

    def take(self, wait_id: int) -> bool:
        """Take the wait's message in the caller's transaction. Say whether there was one."""

    def answer(self, wait_id: int) -> Any:
        """Return the value that an ended wait has taken, or raise `WaitTimeout`."""


class Waiting(Unwind):
    """Leaves the function until a step's wait is over. It is then called again from the top.

    `parts` are the partitions to queue. Child jobs have been queued already. With a `wait_id`, the
    step has no jobs, and waits for a time or a message.
    """

    def __init__(
        self,
        step: StepRecord,
        parts: Sequence[Part] = (),
        max_parallel: int | None = None,
        *,
        wait_id: int | None = None,
    ) -> None:
        super().__init__(f"Waiting in step {step.name!r}.")
        self.wait_id = wait_id
        self.step = step
        self.parts = parts
        self.max_parallel = max_parallel
