"""The runner of a preview: a batch job's function, with every chunk rolled back."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from uuid import uuid4

from django.core.files import File as DjangoFile

from batchmeta import conf
from batchmeta.databases.previews import RolledBack
from batchmeta.definitions.definition import PreviewDefinition
from batchmeta.engine.execute import ExecutionOutcome
from batchmeta.engine.history import LEFT_OUT, REFUSED, History
from batchmeta.engine.launch import launch
from batchmeta.engine.preview import ERRORS_SAMPLED, Preview
from batchmeta.engine.session import Session
from batchmeta.files import UPLOADS, File
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import clock
from batchmeta.queue.confirmations import MISSING_FILE
from batchmeta.queue.fanout.results import StoredChildren
from batchmeta.queue.instances import values_in
from batchmeta.repository.memory import MemoryRepository, Store
from batchmeta.repository.outcomes import step_outcome
from batchmeta.repository.records import StepRecord
from batchmeta.results.skips import NOTATION, Skipped
from batchmeta.worker.runners.batch import EngineRunner

SPOOL_IN_MEMORY = 100_000


class PreviewRunner(EngineRunner):
    """Starts from nothing, with its history in memory. The job's result is its report."""

    definition: PreviewDefinition
    _session: Session | None = None
    _refused: IO[bytes] | None = None

    def open_session(self) -> Session:
        job, definition = self.job, self.definition.of
        self._undone = self._transactions()
        repository = _SpooledSkips(self._undone, Store())
        repository.spool = self._refused = SpooledTemporaryFile(SPOOL_IN_MEMORY)  # noqa: SIM115
        values = definition.signature.restore(job.parameters, job.defaulted)
        self._session = Session(
            repository,
            launch(definition, values, repository),
            self.controls,
            values,
            scheduled_for=clock.in_utc(job.scheduled_for),
            dry_run=True,
            preview=Preview(),
            values_in=partial(values_in, definition),
            follows=job.follows or (),
            read_children=StoredChildren,
        )
        return self._session

    def execute(self, session: Session) -> ExecutionOutcome:
        with self._undone.refusing_other_writes:
            return super().execute(session)

    def perform(self) -> AttemptOutcome:
        try:
            outcome, report = super().perform(), self._report()
            if report and self._refused and self._refused.tell():
                file = _store(self._refused, "refused")
                for step in report.values():
                    step |= {REFUSED: str(file)} if step["skipped"] else {}
            for name, step in (report or {}).items():
                step |= self._store_missing(name)
        finally:
            if self._refused:
                self._refused.close()
        return replace(outcome, result=report)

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
            | {LEFT_OUT: step.rows[-1].checkpoint.get(LEFT_OUT, {}).get("summary")}
            | {key: value for key, value in step.rows[-1].checkpoint.items() if key == NOTATION}
            for step in History(session.repository.executions()).steps()
        }

    def _store_missing(self, step: str) -> dict[str, str]:
        preview = self._session.preview if self._session else None
        if not (preview and (ids := preview.of_step(step, None).missing)):
            return {}
        with SpooledTemporaryFile(SPOOL_IN_MEMORY) as lines:
            for id in ids:
                lines.write(f"{json.dumps(id)}\n".encode())
            return {MISSING_FILE: str(_store(lines, "missing"))}


def _store(lines: IO[bytes], kind: str) -> File:
    """Keep some rows beside the uploads, which are pruned once no job names them."""
    file = File(f"{UPLOADS}/{kind}-{uuid4().hex}/rows.jsonl", conf.get().UPLOAD_STORAGE)
    lines.seek(0)
    file.backend.save(file.name, DjangoFile(lines))
    return file


class _SpooledSkips(MemoryRepository):
    """Writes skipped items to `spool`, and keeps only the first, as there may be a million."""

    spool: IO[bytes]

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        room = max(ERRORS_SAMPLED - (step.skip_count - len(skips)), 0)
        saved = super().save_step(step, skips=skips[:room], job_context=job_context)
        for skip in skips:
            self.spool.write(f"{json.dumps(skip.as_stored())}\n".encode())
        return saved
