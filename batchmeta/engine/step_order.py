"""Refuses a step that would follow an unfinished one, or repeat one that was renamed."""

import math
from collections.abc import Iterable
from functools import cached_property

from batchmeta.engine.history import OWN_NAME, SPELLING, StepHistory
from batchmeta.engine.look_ahead import LookAhead
from batchmeta.engine.session import CallAgain, Session
from batchmeta.engine.step_names import StepNames
from batchmeta.exceptions import CheckpointPassedBy


class StepOrder:
    """Compares the steps that one call of the function meets with those in history."""

    def __init__(self, session: Session, names: StepNames) -> None:
        self.visited: set[str] = set()
        self._session = session
        self._names = names
        self._furthest = 0.0

    def visit(self, step: StepHistory, former_names: Iterable[str]) -> None:
        """Note that the function has got to a step."""
        self.visited.update([step.name, *former_names])
        if step.all_rows:
            self._furthest = max(self._furthest, step.first_id)

    def check(self, step: StepHistory, *, reads: bool) -> None:
        """Raise unless the step may run now."""
        if step.fate == "start":
            self._require_none_renamed()
        if not (unmet := self._unmet(before=step.first_id)):
            return
        session, look_ahead = self._session, self._session.look_ahead
        # A step that reads may be the unfinished one under a new name.
        if not reads:
            if look_ahead and (look_ahead.is_running or look_ahead.clears(step.name)):
                return
            if not look_ahead or look_ahead.steps_started < session.steps_started:
                raise CallAgain(LookAhead(session.steps_started))
        raise _passed_by(unmet)

    def require_none_passed_by(self) -> None:
        """Raise if the function has not got to an unfinished step."""
        if unmet := self._unmet(before=math.inf):
            raise _passed_by(unmet)

    def _unmet(self, before: float) -> StepHistory | None:
        unfinished = self._session.history.unfinished
        unmet = (s for s in unfinished if s.first_id < before and s.name not in self.visited)
        return next(unmet, None)

    def _require_none_renamed(self) -> None:
        for step in self._gone_from_code:
            # Once a later step has been met, a new one is not in this one's place.
            if step.name not in self.visited and step.first_id > self._furthest:
                name = _own_name(step)
                raise CheckpointPassedBy(
                    f"Step {name!r} has completed, but the job now has a new step in its place, "
                    f"which might repeat its work. If it was renamed, give the new step "
                    f"was={name!r}; otherwise keep an empty step of the old name until the "
                    "instance has finished."
                )

    @cached_property
    def _gone_from_code(self) -> list[StepHistory]:
        completed = (step for step in self._session.history.steps() if step.fate == "pass")
        spellings = ((step, step.rows[-1].checkpoint.get(SPELLING)) for step in completed)
        return [step for step, spelling in spellings if spelling and not self._names.has(spelling)]


def _own_name(step: StepHistory) -> str:
    return str(step.rows[-1].checkpoint.get(OWN_NAME, step.name))


def _passed_by(step: StepHistory) -> CheckpointPassedBy:
    name, last = _own_name(step), step.rows[-1]
    has_jobs = last.has_children or last.is_partitioned
    done = "queued its jobs" if has_jobs else f"committed {step.totals.record_count:,} records"
    return CheckpointPassedBy(
        f"Step {name!r} has {done} and is unfinished, but the job's function now leaves it out. "
        f"If it was renamed, give the new step was={name!r}. If it is under a condition, decide "
        "that in an earlier step. Otherwise put it back, or abandon the instance."
    )
