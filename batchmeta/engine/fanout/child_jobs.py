"""A step that queues ordinary jobs, waits for them, and counts how they ended."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from batchmeta.definitions.definition import BatchDefinition, Definition, JobDefinition, Request
from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.engine.dispatcher import Waiting
from batchmeta.engine.session import Session
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import ChildJobsFailed, InvalidParameters
from batchmeta.repository.records import CHILDREN, FAN_OUT, StepRecord
from batchmeta.results.children import ChildReader, JobsOutcome, ReadChildren
from batchmeta.results.counters import Counters
from batchmeta.results.outcome import StepOutcome

RETRY_DUE = "retry_due"
FAILURES_NAMED = 3
CHILDREN_PER_STOP_CHECK = 1000

EachParameters = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class ChildPlan:
    """The arguments of `run.jobs`, checked."""

    definition: Definition
    parameters: EachParameters | Callable[[], EachParameters]
    max_parallel: int | None
    max_failures: int | None

    def __post_init__(self) -> None:
        if not isinstance(self.definition, JobDefinition | BatchDefinition):
            raise TypeError(
                f"A child job is a function marked @job or @batch_job, not {self.definition!r}."
            )
        given = self.parameters
        if isinstance(given, Mapping | str) or not (isinstance(given, Iterable) or callable(given)):
            raise TypeError("Give run.jobs one dict of parameters for each child, such as [{...}].")
        if not (self.max_failures is None or is_count(self.max_failures)):
            raise ValueError("max_failures must be a whole number from 0, or None for no limit.")


def is_count(value: object) -> bool:
    """Whether a value is a whole number that is not negative, and fits an integer column."""
    return type(value) is int and 0 <= value < 2**31


def run_child_jobs(state: StepState, plan: ChildPlan, read: ReadChildren) -> None:
    """Queue the children and leave the function. Once they have ended, complete or fail."""
    dispatcher = state.session.dispatcher
    if dispatcher is None:
        # A dry run, in which no job that is queued would ever run.
        if FAN_OUT not in state.checkpoint:
            state.commit(lambda: _validate(state, plan))
        state.step.exit_code = "NOOP"
        state.commit(completes=True)
        return

    def queue() -> Advance:
        fan_out = dispatcher.queue_children(state.row, _requests(state, plan), plan.max_parallel)
        return Advance(Counters(commit_count=1), {FAN_OUT: fan_out})

    def resume() -> Advance:
        fan_out = state.checkpoint[FAN_OUT]
        put_off = dispatcher.resume_children(fan_out, plan.max_parallel, retry=retry_due)
        return Advance(checkpoint={CHILDREN: None, RETRY_DUE: put_off})

    retry_due = state.checkpoint.get(RETRY_DUE, False)
    if state.continued and not retry_due:
        children = read(state.checkpoint[FAN_OUT], None)
        counts = children.counts()
        # An operator may have retried a child since the job was woken.
        if counts.keys().isdisjoint(LIVE):
            _finish(state, plan.max_failures, children, counts)
            return
    # All children commit together. So none is queued twice, whatever `parameters` gives next time.
    with state.restoring_contexts():
        state.commit(resume if FAN_OUT in state.checkpoint else queue)
    raise Waiting(state.row)


def completion_of_children(session: Session, row: StepRecord) -> Callable[[StepState], None] | None:
    """Return what completes a step, if it has queued children and they have all completed."""
    if not (session.read_children and FAN_OUT in row.checkpoint):
        return None
    children = session.read_children(row.checkpoint[FAN_OUT], None)
    if set(counts := children.counts()) - {JobStatus.COMPLETED}:
        return None
    return lambda state: _finish(state, 0, children, counts)


def jobs_outcome(
    outcome: StepOutcome, checkpoint: Mapping[str, Any], read: ReadChildren
) -> JobsOutcome:
    """Add to a step's outcome what its checkpoint says of its children."""
    if not (ended := checkpoint.get(CHILDREN)):
        return JobsOutcome(**vars(outcome))
    return JobsOutcome(
        **vars(outcome),
        completed_count=ended["completed"],
        failed_count=ended["failed"],
        _children=read(checkpoint[FAN_OUT], ended["last_attempt_id"]),
    )


def _requests(state: StepState, plan: ChildPlan) -> Iterator[Request]:
    given = plan.parameters if isinstance(plan.parameters, Iterable) else plan.parameters()
    for position, parameters in enumerate(given):
        if position % CHILDREN_PER_STOP_CHECK == 0 or state.session.controls.halted:
            state.session.check_stop()
        if not isinstance(parameters, Mapping):
            kind = type(parameters).__name__
            raise TypeError(f"The parameters of child {position} must be a dict, not {kind}.")
        try:
            yield plan.definition.request(parameters)
        except InvalidParameters as error:
            errors = {f"{name} of child {position}": why for name, why in error.errors.items()}
            raise type(error)(errors) from None


def _validate(state: StepState, plan: ChildPlan) -> Advance:
    for _ in _requests(state, plan):
        pass
    return Advance()


def _finish(
    state: StepState, max_failures: int | None, children: ChildReader, counts: Mapping[str, int]
) -> None:
    total, completed = sum(counts.values()), counts.get(JobStatus.COMPLETED, 0)
    failed = total - completed
    ended = {
        "completed": completed,
        "failed": failed,
        "last_attempt_id": children.newest_attempt_id(),
    }
    tolerated = max_failures is None or failed <= max_failures
    state.commit(lambda: Advance(checkpoint={CHILDREN: ended}), completes=tolerated)
    if not tolerated:
        first = islice(children.failures(), FAILURES_NAMED)
        named = "; ".join(f"child {each.position}: {each.reason}" for each in first)
        raise ChildJobsFailed(f"{failed:,} of {total:,} child jobs failed. {named}")
