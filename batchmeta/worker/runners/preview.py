"""The runner of a preview: a batch job's function, with every chunk rolled back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from batchmeta.databases.previews import RolledBack
from batchmeta.definitions.definition import PreviewDefinition
from batchmeta.engine.execute import ExecutionOutcome
from batchmeta.engine.history import History
from batchmeta.engine.launch import launch
from batchmeta.engine.preview import ERRORS_SAMPLED, Preview
from batchmeta.engine.session import Session
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import clock
from batchmeta.queue.fanout.results import StoredChildren
from batchmeta.repository.memory import MemoryRepository, Store
from batchmeta.repository.outcomes import step_outcome
from batchmeta.repository.records import StepRecord
from batchmeta.results.skips import Skipped
from batchmeta.worker.runners.batch import EngineRunner


class PreviewRunner(EngineRunner):
    """Starts from nothing, with its history in memory. The job's result is its report."""

    definition: PreviewDefinition
    _session: Session | None = None

    def open_session(self) -> Session:
        job, definition = self.job, self.definition.of
        self._undone = self._transactions()
        repository = _FewSkips(self._undone, Store())
        values = definition.signature.restore(job.parameters, job.defaulted)
        self._session = Session(
            repository,
            launch(definition, values, repository),
            self.controls,
            values,
            scheduled_for=clock.in_utc(job.scheduled_for),
            dry_run=True,
            preview=Preview(),
            read_children=StoredChildren,
        )
        return self._session

    def execute(self, session: Session) -> ExecutionOutcome:
        with self._undone.refusing_other_writes:
            return super().execute(session)

    def perform(self) -> AttemptOutcome:
        return replace(super().perform(), result=self._report())

    def outcome_of(self, error: BaseException) -> AttemptOutcome:
        if isinstance(error, Exception):
            error = self._transactions().explained(error)
        return replace(super().outcome_of(error), result=self._report())

    def suspend_after_next_checkpoint(self) -> None:
        """Go on, since the next attempt would start from nothing and get no further."""

    def _transactions(self) -> RolledBack:
        return RolledBack(owner=self.job.owner)

    def _report(self) -> dict[str, Any] | None:
        if not ((session := self._session) and session.preview):
            return None
        outcome = partial(step_outcome, repository=session.repository)
        return {
            step.name: session.preview.report(
                outcome(step.name, step.rows, parts=step.parts), step.rows[-1]
            )
            for step in History(session.repository.executions()).steps()
        }


class _FewSkips(MemoryRepository):
    """Keeps only each step's first skipped items, as there may be a million."""

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        room = max(ERRORS_SAMPLED - (step.skip_count - len(skips)), 0)
        return super().save_step(step, skips=skips[:room], job_context=job_context)
