"""Calls a batch job's function, and says how its execution has to end."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from batchmeta import logs, signals, text
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.engine.controls import Controls
from batchmeta.engine.run import Run
from batchmeta.engine.session import Session
from batchmeta.engine.step import exit_text
from batchmeta.exceptions import InvalidContext, RetryLater, Stopped
from batchmeta.repository import JobRepository
from batchmeta.repository.records import Execution
from batchmeta.statuses import BatchStatus


@dataclass(frozen=True)
class Verdict:
    status: BatchStatus
    error: BaseException | None = None
    exit_code: str | None = None
    job_context: str | None = None

    def record(self, repository: JobRepository, execution_id: int) -> bool:
        return repository.end_execution(
            execution_id,
            self.status.value,
            exit_code=self.exit_code and exit_text(self.exit_code),
            exit_message=exit_text(text.describe(self.error)) if self.error else "",
            job_context=self.job_context,
        )


def execute(
    definition: BatchDefinition,
    values: Mapping[str, Any],
    execution: Execution,
    repository: JobRepository,
    controls: Controls,
    *,
    scheduled_for: datetime | None = None,
    dry_run: bool = False,
) -> Verdict:
    """Call the function. The caller records the verdict, in a transaction of its choosing."""
    with logs.tagged(job=definition.name, execution=execution.id):
        session = Session(repository, execution, controls, dry_run=dry_run)
        run = Run(session, scheduled_for)
        flow = run._flow
        signals.before_job.emit(definition.name, run=run)
        error: BaseException | None = None
        try:
            try:
                definition.function(run, **values)
            finally:
                flow.resume_unwinding()
            flow.require_no_checkpoint_left()
            status, exit_code = BatchStatus.COMPLETED, run.exit_code
            exit_code = exit_code or (None if session.steps_started else "NOOP")
        except Stopped as stop:
            status, exit_code, error = BatchStatus.STOPPED, None, stop.__cause__
        except RetryLater as postponement:
            status, exit_code, error = BatchStatus.STOPPED, None, postponement
        except Exception as failure:
            flow.fails_job(failure)
            status, exit_code, error = BatchStatus.FAILED, run.exit_code, failure

        try:
            return Verdict(status, error, exit_code, session.encoded_context())
        except InvalidContext as unstorable:
            return Verdict(BatchStatus.FAILED, error or unstorable)


def announce_end(repository: JobRepository, execution_id: int) -> None:
    if signals.after_job.receivers and (execution := repository.execution(execution_id)):
        signals.after_job.emit(execution.instance.name, execution=execution)
