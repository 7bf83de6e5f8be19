"""The restart rules inside one partition."""

from collections.abc import Callable
from dataclasses import replace

from batchmeta.engine.flow import Flow, StepRules
from batchmeta.engine.history import OWN_NAME
from batchmeta.engine.session import Session
from batchmeta.engine.step import StepState
from batchmeta.engine.step_names import StepNames
from batchmeta.exceptions import StepFailed
from batchmeta.repository.records import PARTITION
from batchmeta.results.outcome import StepOutcome


class PartitionFlow(Flow):
    """Names the first step's row after the partition, and each later one `partition:step`.

    A failed step ends the partition, which has no job context in which to note a caught failure.
    """

    def __init__(self, session: Session, emit: Callable[..., None], names: StepNames) -> None:
        super().__init__(session, emit, names)
        self._partition = session.partition or ""
        # By the step's own name, so that a step that is put in front inherits no checkpoint.
        last_rows = (step.rows[-1] for step in session.history.steps())
        self._row_names = {row.checkpoint[OWN_NAME]: row.name for row in last_rows}

    @property
    def has_row(self) -> bool:
        """Whether the partition has started any step, in this execution or an earlier one."""
        return bool(self._row_names)

    def run(self, rules: StepRules, body: Callable[[StepState], None]) -> StepOutcome:
        known = (self._row_names.get(name) for name in (rules.name, *rules.former_names))
        fresh = f"{self._partition}:{rules.name}" if self.has_row else self._partition
        name = self._row_names[rules.name] = next(filter(None, known), fresh)
        notes = {**rules.notes, PARTITION: self._partition, OWN_NAME: rules.name}
        try:
            return super().run(replace(rules, name=name, was=(), notes=notes), body)
        except StepFailed as failure:
            self._unwinding = failure
            raise
