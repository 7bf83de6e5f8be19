"""Refuses a step that would follow an unfinished one, or repeat one that was renamed."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from batchmeta.engine.history import OWN_NAME, REPEATS, SPELLING, StepHistory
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

    def check(self, step: StepHistory, *, reads: bool) -> CheckpointPassedBy | None:
        """Raise unless the step may run now. If it may not write, return the error for that."""
        if step.fate == "start":
            self._require_none_renamed()
            self._require_same_rounds(step)
        if not (unmet := self.unmet(before=step.first_id)):
            return None
        session, look_ahead = self._session, self._session.look_ahead
        if look_ahead and look_ahead.clears(step.name, [each.name for each in unmet]):
            return None
        if not look_ahead or look_ahead.steps_started < session.steps_started:
            raise CallAgain(LookAhead(session.steps_started))
        left_out = next((each for each in unmet if each.name not in look_ahead.met), unmet[0])
        refusal = _passed_by(left_out, f"step {step.name!r} would run in its place")
        if step.name in look_ahead.deciding and not reads:
            return refusal
        raise refusal

    def require_none_passed_by(self) -> None:
        """Raise if the function has not got to an unfinished step."""
        if unmet := self.unmet():
            raise _passed_by(unmet[0], "the job's function has ended without it")

    def unmet(self, before: float = math.inf) -> list[StepHistory]:
        """Return the unfinished steps that the function has not got to."""
        unfinished = self._session.history.unfinished
        return [s for s in unfinished if s.first_id < before and s.name not in self.visited]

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

    def _require_same_rounds(self, step: StepHistory) -> None:
        """Refuse a step that would act on the message of a round that its loop has left out."""
        for wait, follower, next_wait in self._rounds:
            is_left_out = wait in self.visited and self.visited.isdisjoint([follower, next_wait])
            # A step that the code spells otherwise comes after the loop, or is new in it.
            if is_left_out and self._names.spellings(follower) == self._names.spellings(step.name):
                raise CheckpointPassedBy(
                    f"The message of the wait {wait!r} was for step {follower!r}, but would now "
                    f"go to step {step.name!r}. A loop that repeats a wait must go through the "
                    "same items each time. Otherwise put the item's key in the wait's name."
                )

    @cached_property
    def _rounds(self) -> list[tuple[str, str, str]]:
        """Each wait for a message that was repeated, the step after it, and its repetition."""
        steps = self._session.history.steps()
        followers = {step.name: follower.name for step, follower in pairwise(steps)}
        repeated = ((step.rows[-1].checkpoint.get(REPEATS), step.name) for step in steps)
        rounds = ((wait, followers[wait], again) for wait, again in repeated if wait in followers)
        return [(wait, follower, again) for wait, follower, again in rounds if follower != again]

    def reload(self) -> None:
        """Read history again, once a step has completed that the function had not got to."""
        self._session.history = self._session.reloaded().history
        vars(self).pop("_gone_from_code", None)

    @cached_property
    def _gone_from_code(self) -> list[StepHistory]:
        completed = (step for step in self._session.history.steps() if step.fate == "pass")
        noted = ((step, step.rows[-1].checkpoint.get(SPELLING, ())) for step in completed)
        return [step for step, spellings in noted if not all(map(self._names.has, spellings))]


def _own_name(step: StepHistory) -> str:
    return str(step.rows[-1].checkpoint.get(OWN_NAME, step.name))


def _passed_by(step: StepHistory, instead: str) -> CheckpointPassedBy:
    name, last = _own_name(step), step.rows[-1]
    has_jobs = last.has_children or last.is_partitioned
    done = (
        "jobs that have not completed"
        if has_jobs
        else f"committed {step.totals.record_count:,} records and is unfinished"
    )
    return CheckpointPassedBy(
        f"Step {name!r} has {done}, but {instead}. If it was renamed, give the new step "
        f"was={name!r}. If a condition or a loop leaves it out, have that include it until this "
        "instance has finished. Otherwise put it back, or abandon the instance."
    )
