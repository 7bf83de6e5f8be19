"""Calls a batch job's function, and says how its execution has to end."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from batchmeta import logs, signals
from batchmeta.databases.rehearsal import LastingWrite, rehearsing
from batchmeta.definitions import middleware, registry
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.partition import PartitionDefinition
from batchmeta.definitions.results import storable_result
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.dispatcher import Part, Waiting
from batchmeta.engine.partition_flow import PartitionFlow
from batchmeta.engine.run import Run
from batchmeta.engine.session import CallAgain, Session
from batchmeta.engine.step import exit_text
from batchmeta.engine.step_names import StepNames
from batchmeta.engine.storage_guard import guard_storages
from batchmeta.exceptions import InvalidContext, RetryLater, Stopped, Unsupported
from batchmeta.repository import JobRepository
from batchmeta.utils import text


@dataclass(frozen=True)
class ExecutionOutcome:
    """How an execution is to end. STARTED means that it waits for other jobs instead."""

    status: BatchStatus
    error: BaseException | None = None
    exit_code: str | None = None
    job_context: str | None = None
    result: Any = None
    """What the function returned, as JSON. The queue keeps it, since history has no place."""

    @property
    def exit_message(self) -> str:
        """The error with its traceback, cut to fit history's column."""
        return exit_text(text.describe(self.error)) if self.error else ""

    def record(self, repository: JobRepository, execution_id: int) -> bool:
        """End the execution and its open steps. Say whether it was still running."""
        return repository.end_execution(
            execution_id,
            self.status.value,
            exit_code=self.exit_code and exit_text(self.exit_code),
            exit_message=self.exit_message,
            job_context=self.job_context,
        )


def execute(definition: Definition, session: Session) -> ExecutionOutcome:
    """Call the function. The caller records the outcome, in a transaction of its choosing."""
    if session.dry_run:
        guard_storages()
    names = StepNames(definition.function)
    while True:
        try:
            return _call(definition, session, names)
        except CallAgain as again:
            look_ahead = again.look_ahead
        if look_ahead:
            session.look_ahead = look_ahead
            look_ahead.run(partial(_rehearse, definition, session, names), session.repository)
        session = session.reloaded()


def _rehearse(definition: Definition, session: Session, names: StepNames) -> None:
    rehearsal = session.reloaded(dry_run=True)
    definition.function(Run(rehearsal, partial(_run_here, rehearsal), names), **session.values)


def _call(definition: Definition, session: Session, names: StepNames) -> ExecutionOutcome:
    tagged = logs.tagged(job=session.execution.instance.name, execution=session.execution.id)
    with tagged, rehearsing(session.dry_run):
        run = Run(session, partial(_run_here, session), names)
        flow = run._flow
        if not (session.partition or session.execution.steps):
            signals.before_job.emit(run.name, run=run)
        error: BaseException | None = None
        result = None
        try:
            try:
                result = storable_result(definition.function(run, **session.values))
                if isinstance(flow, PartitionFlow) and not flow.has_row:
                    run.step(definition.name, lambda step: None)
            finally:
                flow.resume_unwinding()
            flow.require_no_checkpoint_left()
            status, exit_code = BatchStatus.COMPLETED, run.exit_code
            exit_code = exit_code or (None if session.steps_started else "NOOP")
        except Waiting as waiting:
            return ExecutionOutcome(BatchStatus.STARTED, waiting)
        except Stopped as stop:
            status, exit_code, error = BatchStatus.STOPPED, None, stop.__cause__
        except RetryLater as postponement:
            status, exit_code, error = BatchStatus.STOPPED, None, postponement
        except LastingWrite as write:
            refusal = Unsupported(*write.args).with_traceback(write.__traceback__)
            status, exit_code, error = BatchStatus.FAILED, None, refusal
        except Exception as failure:
            flow.fails_job(failure)
            status, exit_code, error = BatchStatus.FAILED, run.exit_code, failure

        try:
            return ExecutionOutcome(status, error, exit_code, session.encoded_context(), result)
        except InvalidContext as unstorable:
            return ExecutionOutcome(BatchStatus.FAILED, error or unstorable)


def _run_here(parent: Session, part: Part) -> str | None:
    """Run a partition in this thread, and say why it failed if it did."""
    body = registry.runnable()[part.body]
    assert isinstance(body, PartitionDefinition)
    values = body.signature.restore(part.payload | body.secrets_from(parent.values), part.defaulted)
    own = parent.reloaded(partition=part.name, values=values, started=set(), look_ahead=None)
    outcome = execute(body, own)
    if outcome.status == BatchStatus.STOPPED:
        raise Stopped from outcome.error
    return text.summarise(outcome.error) if outcome.error else None


def announce_end(repository: JobRepository, execution_id: int, job: object) -> None:
    """Send `after_job`. Call it once the execution's end has committed."""
    if signals.after_job.receivers and (execution := repository.execution(execution_id)):
        name = execution.instance.name
        middleware.announce(job, lambda: signals.after_job.emit(name, execution=execution))
