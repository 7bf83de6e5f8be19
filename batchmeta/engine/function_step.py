"""The step that calls one function: `run.step`."""

from collections.abc import Callable

from batchmeta.engine.session import CallAgain
from batchmeta.engine.step import Advance, Step, StepState
from batchmeta.results.counters import Counters

Function = Callable[[Step], object]


def run_atomic(function: Function, state: StepState) -> None:
    """Call the function in the transaction that completes its step."""
    rollbacks, name = state.session.rollbacks, state.step.name

    def work() -> Advance:
        function(state.step)
        return Advance(Counters(commit_count=1, rollback_count=rollbacks[name]))

    try:
        with state.restoring_contexts():
            state.commit(work, completes=True)
    except Exception as error:
        if not state.waits_after(error, rollbacks[name] + 1):
            raise
        rollbacks[name] += 1
        # From the top, since the function may have used up a file or a generator of the job's.
        raise CallAgain from None


def run_without_transaction(function: Function, state: StepState) -> None:
    """Call the function, and then complete its step. A dry run could not undo it."""
    if state.session.dry_run:
        state.step.exit_code = "NOOP"
    else:
        with state.outside_transaction():
            function(state.step)
    with state.restoring_contexts():
        state.commit_despite_contention(Advance(Counters(commit_count=1)), completes=True)
