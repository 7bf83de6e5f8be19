"""A partitioned step: it stores its split, has the parts run, and sums them up."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import zip_longest

from batchmeta.engine.autocommit import like_autocommit
from batchmeta.engine.dispatcher import Part, Waiting
from batchmeta.engine.fanout.split import Wanted, split
from batchmeta.engine.history import History
from batchmeta.engine.session import Session
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import PartitionsFailed
from batchmeta.repository import JobRepository
from batchmeta.repository.records import SPLIT, StepRecord
from batchmeta.results.counters import Counters

FAILURES_NAMED = 3
DEFAULTED = "defaulted"


def run_partitioned(
    state: StepState,
    wanted: Iterable[Wanted],
    max_parallel: int | None,
    run_here: Callable[[Part], str | None],
) -> None:
    """Run a partitioned step. With no queue, `run_here` runs a part and says why it failed."""
    session = state.session
    if SPLIT not in state.checkpoint:
        with like_autocommit(session.repository.transactions):
            stored = [asdict(part) for part in split(state.step.name, wanted, session.values)]
        # Stored apart, since the parts in checkpoints of release 0.1 lack it.
        defaulted = [part.pop("defaulted") for part in stored]
        advance = Advance(checkpoint={SPLIT: stored, DEFAULTED: defaulted})
        state.commit_despite_contention(advance)
    pairs = zip_longest(state.checkpoint[SPLIT], state.checkpoint.get(DEFAULTED, ()))
    parts = [Part(**part, defaulted=names) for part, names in pairs]

    if session.dispatcher:
        completed = session.dispatcher.completed()
        unfinished = [part for part in parts if part.name not in completed]
        if unfinished and not state.continued:
            raise Waiting(state.row, unfinished, max_parallel)
        reasons = session.dispatcher.reasons()
        failures = {part.name: reasons.get(part.name, "It did not run.") for part in unfinished}
        _sum_up(state)
    else:
        try:
            failures = {part.name: reason for part in parts if (reason := run_here(part))}
        finally:
            _sum_up(state)

    if failures:
        named = "; ".join(f"{name}: {why}" for name, why in [*failures.items()][:FAILURES_NAMED])
        raise PartitionsFailed(f"{len(failures)} of {len(parts)} partitions failed. {named}")
    state.commit_despite_contention(Advance(), completes=True)


def completion_of_partitions(
    session: Session, row: StepRecord
) -> Callable[[StepState], None] | None:
    """Return what completes a step, if it has queued partitions and they have all completed."""
    if not (session.dispatcher and SPLIT in row.checkpoint):
        return None
    names = {part["name"] for part in row.checkpoint[SPLIT]}
    return _complete if names <= session.dispatcher.completed() else None


def _complete(state: StepState) -> None:
    _sum_up(state)
    state.commit_despite_contention(Advance(), completes=True)


def _sum_up(state: StepState) -> None:
    repository, execution = state.session.repository, state.session.execution
    history = History(repository.executions(instance_id=execution.instance.id))
    state.parts = history.step(state.step.name).parts
    state.row = _with_totals(state.row, state.parts)


def store_totals(repository: JobRepository, execution_id: int) -> None:
    """Bring a waiting step's counters up to date, in case the function never returns to it."""
    if execution := repository.execution(execution_id):
        for step in History([execution]).steps():
            if step.parts and step.rows[-1].is_running:
                with repository.transaction():
                    repository.save_step(_with_totals(step.rows[-1], step.parts))


def _with_totals(row: StepRecord, parts: Iterable[StepRecord]) -> StepRecord:
    ours = [part for part in parts if part.execution_id == row.execution_id]
    return row.with_counters(Counters.total(ours), row.context, row.checkpoint)
