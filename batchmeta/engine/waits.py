"""The steps that hold no thread while time passes: `run.sleep` and `run.wait_for`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from batchmeta.definitions.messages import check_name
from batchmeta.definitions.options import Options
from batchmeta.engine.dispatcher import Waiting, Waits
from batchmeta.engine.flow import Flow, StepRules
from batchmeta.engine.history import REPEATS, SLEEP, WAIT
from batchmeta.engine.session import Session
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import CheckpointUnusable, InvalidParameters, Unsupported
from batchmeta.results.counters import Counters

TIMED_OUT = "TIMED_OUT"
Until = datetime | timedelta | float


class WaitSteps:
    """The sleeps and waits of one call of a job's function. A name that is repeated is numbered."""

    def __init__(self, session: Session, flow: Flow) -> None:
        self._session = session
        self._flow = flow
        self._calls = Counter[tuple[str, str]]()

    def sleep(self, name: str, until: Until, was: str | Iterable[str]) -> None:
        """Return once the time has come. A dry run does not wait."""
        deadline = _deadline("until", until)
        rules = self._rules(SLEEP, name, was)
        if self._session.dry_run:
            self._flow.run(rules, _pass)
        else:
            waits = self._waits()
            self._flow.run(rules, lambda state: _wait(state, waits, SLEEP, "", deadline))

    def wait_for(self, name: str, timeout: Until | None, was: str | Iterable[str]) -> Any:
        """Return the value of the next message of this name, or raise `WaitTimeout`."""
        deadline = None if timeout is None else _deadline("timeout", timeout)
        session, rules = self._session, self._rules(WAIT, name, was)
        history = session.history.step(rules.name, rules.former_names)
        checkpoint: Mapping[str, Any] = history.rows[-1].checkpoint if history.rows else {}
        if session.dry_run and history.fate != "pass":
            if session.look_ahead and session.look_ahead.is_running:
                self._flow.run(rules, _pass)
                return None
            raise Unsupported(
                f"A preview cannot wait for the message {name!r}. "
                "Leave the wait out when run.dry_run is set."
            )
        waits = self._waits()

        def body(state: StepState) -> None:
            nonlocal checkpoint
            _wait(state, waits, WAIT, name, deadline)
            checkpoint = state.checkpoint

        self._flow.run(rules, body)
        if WAIT not in checkpoint:
            raise CheckpointUnusable(
                f"Step {rules.name!r} has completed as another kind of step, so it has no message "
                "to give. Keep that step, and give the wait another name."
            )
        return waits.answer(checkpoint[WAIT])

    def _rules(self, kind: str, name: str, was: str | Iterable[str]) -> StepRules:
        check_name(name)
        self._calls[kind, name] += 1
        number = self._calls[kind, name]
        rules = StepRules(_numbered(name, number), was, False, None, reads=True)
        return replace(
            rules,
            was=[_numbered(former, number) for former in rules.former_names],
            notes={REPEATS: _numbered(name, number - 1)} if kind == WAIT and number > 1 else {},
        )

    def _waits(self) -> Waits:
        if self._session.waits is None:
            raise Unsupported(
                "A job can sleep or wait only with the queue, which needs history in the SQL "
                "database."
            )
        return self._session.waits


def _wait(
    state: StepState, waits: Waits, kind: str, name: str, until: datetime | timedelta | None
) -> None:
    """Store the deadline once, and leave the function until the wait is over. Then complete."""

    def begin() -> Advance:
        return Advance(checkpoint={kind: waits.begin(state.step.name, name, until)})

    def end() -> Advance:
        timed_out = kind == WAIT and not waits.take(wait_id)
        state.step.exit_code = TIMED_OUT if timed_out else None
        return Advance(Counters(commit_count=1))

    if kind not in state.checkpoint:
        state.despite_contention(lambda: state.commit(begin))
    if not waits.is_over(wait_id := state.checkpoint[kind]):
        raise Waiting(state.row, wait_id=wait_id)
    state.despite_contention(lambda: state.commit(end, completes=True))


def _pass(state: StepState) -> None:
    state.step.exit_code = "NOOP"
    state.commit(completes=True)


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name} #{number}"


def _deadline(argument: str, value: Until) -> datetime | timedelta:
    """Check a time or a delay, as `run_after` is checked."""
    if isinstance(value, bool) or not isinstance(value, datetime | timedelta | int | float):
        raise TypeError(f"{argument} is a timedelta, a datetime or seconds, not {value!r}.")
    try:
        checked = Options().merge({"run_after": value}).run_after
    except InvalidParameters as error:
        raise InvalidParameters({argument: next(iter(error.errors.values()))}) from None
    assert checked is not None
    return checked
