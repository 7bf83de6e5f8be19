"""The restart rules: whether a step runs, resumes, is already done or fails as before."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from batchmeta import exceptions, logs, signals
from batchmeta.databases.transactions import close_failed_connection
from batchmeta.definitions import middleware
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.history import ALWAYS, WAS, StepHistory
from batchmeta.engine.session import Session
from batchmeta.engine.spring_checkpoint import take_over
from batchmeta.engine.step import Step, StepState
from batchmeta.logs import logger
from batchmeta.readers import Reader
from batchmeta.repository.outcomes import step_outcome
from batchmeta.results.outcome import StepOutcome
from batchmeta.utils import text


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

    def __init__(self, session: Session, emit: Callable[..., None]) -> None:
        self.current: Step | None = None
        self._session = session
        self._emit = emit
        self._depth = session.repository.transactions.depth()
        self._visited: set[str] = set()
        self._failed: str | None = None
        self._unwinding: BaseException | None = None

    def run(self, rules: StepRules, body: Callable[[StepState], None]) -> StepOutcome:
        """Run `body` as the step, or return the step's outcome if it has already completed."""
        if self._unwinding:
            raise self._unwinding
        try:
            with logs.tagged(step=rules.name):
                return self._visit(rules, body)
        except exceptions.StepFailed:
            raise
        except Exception as error:
            if not self._session.repository.transactions.is_outage(error):
                raise
            # Whether the last commit arrived is now known only to history.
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
        """Refuse to go on while an unfinished step of an earlier execution has not been met."""
        for step in self._session.history.unfinished:
            if step.name not in self._visited:
                raise exceptions.CheckpointPassedBy(
                    f"Step {step.name!r} has committed {step.totals.record_count:,} records and "
                    f"is unfinished, but this restart leaves it out. If it was renamed, give the "
                    f"new step was={step.name!r}; otherwise put it back, or abandon the instance."
                )

    def _visit(self, rules: StepRules, body: Callable[[StepState], None]) -> StepOutcome:
        session, was = self._session, rules.former_names
        self._admit(rules.name, was)
        if self._failed:
            session.caught.add(self._failed)
            self._failed = None

        history = session.history.step(rules.name, was)
        stored = partial(step_outcome, rules.name, history.rows, session.repository, history.parts)
        met = bool(history.rows) and session.is_continuing(history.rows[-1])
        if history.fate == "replay":
            session.caught.add(rules.name)
            session.caught.difference_update(was)
            raise exceptions.StepFailed(stored(), history.rows[-1].reason)
        if history.fate == "pass" and (met or not rules.allow_start_if_complete):
            return stored()

        if not met:
            self._check_start(rules, history)
        if rules.reads:
            history = take_over(history, rules.reader)
        notes = {WAS: was, ALWAYS: rules.allow_start_if_complete, **rules.notes}
        with middleware.around_step(rules.name):
            state = StepState(session, history, {k: v for k, v in notes.items() if v})
            return self._execute(state, body)

    def _admit(self, name: str, was: list[str]) -> None:
        if self.current:
            raise RuntimeError(f"Step {name!r} cannot start inside step {self.current.name!r}.")
        if self._session.repository.transactions.depth() > self._depth:
            raise exceptions.InsideTransaction(f"Step {name!r} cannot commit inside atomic().")
        if used := self._visited.intersection([name, *was]):
            raise exceptions.DuplicateStep(
                f"The step name {min(used)!r} is used twice. In a loop, put the key in the name."
            )
        self._visited.update([name, *was])

    def _check_start(self, rules: StepRules, history: StepHistory) -> None:
        self._session.check_stop()
        if rules.start_limit is not None and history.starts >= rules.start_limit:
            raise exceptions.StartLimitExceeded(
                f"Step {rules.name!r} has reached its start_limit of {rules.start_limit}."
            )
        # Only a step that reads can be an unfinished one under a new name.
        if rules.reads and history.fate == "start":
            self.require_no_checkpoint_left()

    def _execute(self, state: StepState, body: Callable[[StepState], None]) -> StepOutcome:
        name = state.step.name
        self.current = state.step
        try:
            if not state.continued:
                logger.info("Step %s %s", name, "resumes" if state.earlier else "starts")
                self._emit(signals.before_step, step=state.step)
            body(state)
        except exceptions.Stopped:
            state.close(BatchStatus.STOPPED)
            raise
        except exceptions.RetryLater as postponement:
            state.close(BatchStatus.STOPPED)
            raise exceptions.Stopped from postponement
        except Exception as error:
            if not state.row.is_running or self._session.repository.transactions.is_outage(error):
                raise
            close_failed_connection(error)
            state.close(BatchStatus.FAILED, error)
            self._failed = name
            raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
        finally:
            self.current = None
            if not state.row.is_running:
                logger.info("Step %s is %s", name, state.row.status)
                self._emit(signals.after_step, outcome=state.outcome())
        return state.outcome()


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
