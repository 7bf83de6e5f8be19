"""The restart rules: whether a step runs, resumes, is already done or fails as before."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from batchmeta import exceptions, logs, signals
from batchmeta.databases.transactions import close_failed_connection
from batchmeta.definitions import middleware
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.chunks.corrected_files import require_same_file
from batchmeta.engine.fanout.child_jobs import completion_of_children
from batchmeta.engine.fanout.partitions import completion_of_partitions
from batchmeta.engine.history import (
    ALWAYS,
    OWN_NAME,
    PROCESS,
    RETRIES,
    SPELLING,
    UNDONE,
    WAS,
    WROTE,
    StepHistory,
)
from batchmeta.engine.session import Session
from batchmeta.engine.spring_checkpoint import take_over
from batchmeta.engine.step import Step, StepState
from batchmeta.engine.step_names import StepNames
from batchmeta.engine.step_order import StepOrder
from batchmeta.logs import logger
from batchmeta.readers import Reader
from batchmeta.repository.outcomes import step_outcome
from batchmeta.results.outcome import StepOutcome
from batchmeta.utils import text

_LOADED = uuid4().hex[:12]


@dataclass(frozen=True)
class StepRules:
    """A step's name, and the options that decide whether a restart runs it."""

    name: str
    was: str | Iterable[str]
    allow_start_if_complete: bool
    start_limit: int | None
    reads: bool = False
    reader: Reader[Any] | None = None
    notes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and 0 < len(self.name) <= 100):
            raise ValueError(f"A step's name has 1 to 100 characters: {self.name!r}.")
        if text.UNSTORABLE.search(self.name):
            raise ValueError(f"A step's name cannot be stored: {self.name!r}.")

    @property
    def former_names(self) -> list[str]:
        """`was`, as a list."""
        return [self.was] if isinstance(self.was, str) else list(self.was)


class Flow:
    """Applies the restart rules to each step that the job's function reaches."""

    def __init__(self, session: Session, emit: Callable[..., None], names: StepNames) -> None:
        self.current: Step | None = None
        self._session = session
        self._emit = emit
        self._depth = session.repository.transactions.depth()
        self._names = names
        self._order = StepOrder(session, names)
        self._failed: str | None = None
        self._unwinding: BaseException | None = None

    def run(self, rules: StepRules, body: Callable[[StepState], None]) -> StepOutcome:
        """Run `body` as the step, or return the step's outcome if it has already completed."""
        if self._unwinding:
            raise self._unwinding
        try:
            with logs.tagged(step=rules.name):
                return self._run_step(rules, body)
        except exceptions.StepFailed:
            raise
        except Exception as error:
            if not self._session.repository.transactions.is_outage(error):
                raise
            # Only history can now say whether the last commit succeeded.
            self._unwinding = exceptions.OwnershipLost(text.summarise(error))
            raise self._unwinding from error
        except BaseException as unwinding:
            self._unwinding = unwinding
            raise

    def resume_unwinding(self) -> None:
        """Raise again what the function swallowed, or hid behind an error of its own."""
        if self._unwinding:
            raise self._unwinding

    def fails_job(self, error: BaseException) -> None:
        """Mark the steps whose failure ends the job as not caught, so a restart resumes them."""
        self._session.caught.difference_update(_failed_steps(error))

    def require_no_checkpoint_left(self) -> None:
        """Refuse to complete while an unfinished step has not been met."""
        self._complete_passed_by()
        self._order.require_none_passed_by()

    def _complete_passed_by(self, before: float = math.inf) -> None:
        """Complete the steps whose jobs have all completed, and so may have ended their loop."""
        session = self._session
        for step in self._order.unmet(before):
            last = step.rows[-1]
            if body := completion_of_children(session, last) or completion_of_partitions(
                session, last
            ):
                with logs.tagged(step=step.name), middleware.around_step(step.name):
                    self._execute(StepState(session, step, {}), body)
                self._order.reload()

    def _run_step(self, rules: StepRules, body: Callable[[StepState], None]) -> StepOutcome:
        session, was = self._session, rules.former_names
        self._admit(rules.name, was)
        if self._failed:
            session.caught.add(self._failed)
            self._failed = None

        history = session.history.step(rules.name, was)
        self._order.visit(history, was)
        stored = partial(step_outcome, rules.name, history.rows, session.repository, history.parts)
        if history.fate == "replay":
            session.caught.add(rules.name)
            session.caught.difference_update(was)
            raise exceptions.StepFailed(stored(), history.rows[-1].reason)
        if history.fate == "pass" and not self._runs_again(rules, history):
            if rules.reader is not None:
                require_same_file(rules.name, rules.reader, session)
            return stored()

        if session.look_ahead and session.look_ahead.is_running:
            met, is_last = self._order.visited, not self._order.unmet()
            return session.look_ahead.pretend(rules.name, met, session.repository, is_last=is_last)
        self._complete_passed_by(before=history.first_id)
        refusal = self._order.check(history, reads=rules.reads)
        if not (history.fate == "resume" and session.is_continuing(history.rows[-1])):
            self._check_start(rules, history)
        if rules.reads:
            history = take_over(history, rules.reader)
        with middleware.around_step(rules.name):
            state = StepState(session, history, self._notes(rules), refusal)
            self._execute(state, body)
        if UNDONE not in state.checkpoint:
            return state.outcome()
        return step_outcome(rules.name, history.completed_rows, session.repository)

    def _admit(self, name: str, was: list[str]) -> None:
        if self.current:
            raise RuntimeError(f"Step {name!r} cannot start inside step {self.current.name!r}.")
        if self._session.repository.transactions.depth() > self._depth:
            raise exceptions.InsideTransaction(f"Step {name!r} cannot commit inside atomic().")
        if used := self._order.visited.intersection([name, *was]):
            raise exceptions.DuplicateStep(
                f"The step name {min(used)!r} is used twice. In a loop, put the key in the name."
            )

    def _runs_again(self, rules: StepRules, history: StepHistory) -> bool:
        """Whether a completed step is called again, which `Rerun` then keeps within its limits."""
        session, last = self._session, history.all_rows[-1]
        is_looking_ahead = session.look_ahead and session.look_ahead.is_running
        if is_looking_ahead or not rules.allow_start_if_complete:
            return False
        if session.history.may_write(history) != "nothing":
            return True
        # What it prepared before a wait is still there in the same process.
        waited = session.is_continuing(last) and last.id not in session.started
        is_prepared = waited and last.checkpoint.get(PROCESS) == _this_process()
        return not (last.checkpoint.get(WROTE) or is_prepared)

    def _check_start(self, rules: StepRules, history: StepHistory) -> None:
        self._session.check_stop()
        launches = self._session.history.launches(history.all_rows)
        is_restart = self._session.history.launch not in launches
        if is_restart and rules.start_limit is not None and len(launches) >= rules.start_limit:
            raise exceptions.StartLimitExceeded(
                f"Step {rules.name!r} has reached its start_limit of {rules.start_limit}."
            )

    def _notes(self, rules: StepRules) -> dict[str, Any]:
        """Return what history keeps with the step, for later executions."""
        notes = {WAS: rules.former_names, RETRIES: self._session.retries, **rules.notes}
        if rules.allow_start_if_complete:
            notes |= {ALWAYS: True, PROCESS: _this_process()}
        else:
            notes[SPELLING] = self._names.spellings(rules.notes.get(OWN_NAME, rules.name))
        return {key: value for key, value in notes.items() if value}

    def _execute(self, state: StepState, body: Callable[[StepState], None]) -> None:
        name, transactions = state.step.name, self._session.repository.transactions
        self.current = state.step
        try:
            if not state.continued:
                logger.info("Step %s %s", name, "resumes" if state.earlier else "starts")
                self._emit(signals.before_step, step=state.step)
            state.perform(body)
        except exceptions.Stopped:
            state.close(BatchStatus.STOPPED)
            raise
        except exceptions.RetryLater as postponement:
            state.close(BatchStatus.STOPPED)
            raise exceptions.Stopped from postponement
        except Exception as raised:
            if not state.row.is_running or transactions.is_outage(raised):
                raise
            close_failed_connection(raised)
            state.close(BatchStatus.FAILED, error := transactions.explained(raised))
            if raised is state.refusal:
                raise
            self._failed = name
            raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
        finally:
            self.current = None
            if not state.row.is_running:
                logger.info("Step %s is %s", name, state.row.status)
                self._emit(signals.after_step, outcome=state.outcome())


def _this_process() -> str:
    # A container that has started again has its old name and process id, but not its old files.
    return f"{_LOADED}:{os.getpid()}"


def _failed_steps(error: BaseException | None) -> Iterator[str]:
    """Yield the name of each step whose `StepFailed` is in the error's chain or group."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, exceptions.StepFailed):
            yield error.outcome.name
            return
        if isinstance(error, BaseExceptionGroup):
            for member in error.exceptions:
                yield from _failed_steps(member)
        # A refusal of the next step says that the function had gone on.
        went_on = isinstance(error, exceptions.Refusal)
        error = error.__cause__ or (None if went_on else error.__context__)
