"""When each operation is allowed. The operations and the admin's buttons read the same tables.

A rule judges the state as it was read. The write that follows has a lock or a condition of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from batchmeta import conf
from batchmeta.definitions.statuses import LEASED, LIVE, UNSUCCESSFUL, BatchStatus, JobStatus
from batchmeta.exceptions import BatchError, IllegalTransition
from batchmeta.lifecycle.cancel import check_cancel
from batchmeta.models import Job, JobExecution
from batchmeta.queue import lineages
from batchmeta.queue.instances import live_job_of_instance
from batchmeta.reports import undoing
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution
from batchmeta.repository.rules import check_launch

State = TypeVar("State")


@dataclass
class ExecutionState:
    """An execution, and the facts around it that the rules ask for. Each is read at most once."""

    execution: Execution
    force: bool = False
    """Whether to recover the execution even though its lease is valid."""

    @cached_property
    def history(self) -> list[Execution]:
        """The executions of the instance, newest first."""
        return get_repository().executions(instance_id=self.execution.instance.id)

    @cached_property
    def attempt(self) -> Job | None:
        """The attempt that made the execution. Another program's execution has none."""
        attempts = Job.objects.filter(execution=self.execution.id) if conf.has_queue() else ()
        return next(iter(attempts), None)

    @cached_property
    def live_attempt(self) -> Job | None:
        """The latest attempt in the lineage of `attempt`, unless that has ended too."""
        latest = self.attempt and self.attempt.current()
        return latest if latest and latest.status in LIVE else None

    @cached_property
    def live_job(self) -> Job | None:
        """The unfinished job of the instance, in whichever lineage."""
        instance = self.execution.instance
        return live_job_of_instance(instance.name, instance.key) if conf.has_queue() else None

    @property
    def later_execution(self) -> Execution | None:
        """The latest execution of the instance, if that is a later one."""
        return next((later for later in self.history if later.id > self.execution.id), None)


@dataclass(frozen=True)
class Rule(Generic[State]):
    """When one operation is allowed, and what a page shows of it."""

    check: Callable[[State], None]
    """Raises the `BatchError` that says why the operation is not allowed."""
    already_asked: Callable[[State], bool] = lambda state: False
    """Whether asking again would change nothing. That is allowed, but gets no button."""
    expected: Callable[[State], bool] = lambda state: False
    """Whether an operator would look for the button, and so is told why there is none."""


@dataclass(frozen=True)
class AvailableActions:
    """The operations that get a button, and the reason why an expected one does not."""

    names: tuple[str, ...] = ()
    refusal: str = ""


def wrong_status(execution: Execution, operation: str) -> IllegalTransition:
    """Return the error for an operation that the execution's status does not allow."""
    allowed = {
        "stop": "a running one can be stopped",
        "abandon": "a failed or stopped one can be abandoned",
        "recover": "a running one can be recovered",
    }[operation]
    return IllegalTransition(f"Execution {execution.id} is {execution.status}. Only {allowed}.")


def require_latest(row: JobExecution) -> None:
    """Refuse an execution that is not the latest, since verbs act on the latest."""
    if later := JobExecution.objects.filter(job_instance=row.job_instance_id, pk__gt=row.pk).last():
        raise _already_restarted(row.pk, later.pk)


def already_retried(latest: Job) -> IllegalTransition:
    """Return the error for an attempt that a later one has followed."""
    return IllegalTransition(
        f"This job has been retried. See its latest attempt, job {latest.job_id}."
    )


def _already_restarted(execution_id: int, latest_id: int) -> IllegalTransition:
    return IllegalTransition(
        f"Execution {execution_id} has been restarted. See its latest run, execution {latest_id}."
    )


def check_undo(state: ExecutionState, *, is_starting: bool = False) -> None:
    """Refuse to undo an instance that is under way, or that has recorded nothing.

    An undo that `is_starting` cancels a restart that still waits.
    """
    latest, job = state.history[0], state.live_job
    if undoing.is_undone(latest.instance) and not is_starting:
        undo = undoing.undo_job(latest.instance, state.attempt.tenant) if state.attempt else None
        if undo and (undo.status != JobStatus.COMPLETED or undoing.kept_everything(undo)):
            return
        raise IllegalTransition("This import has been undone already.")
    has_started = job and (job.execution_id or job.status in LEASED or not is_starting)
    if has_started or latest.is_running:
        raise IllegalTransition("This import is under way. Stop it first, or wait for its end.")
    if not (undoing.undoable_steps(state.history) and undoing.latest_job(state.history)):
        raise IllegalTransition(
            "There is nothing to undo: this job has committed no rows with undoable=True."
        )


def may_be_undone(state: ExecutionState) -> bool:
    """Whether `check_undo` passes."""
    try:
        check_undo(state)
    except BatchError:
        return False
    return True


def _check_stop(state: ExecutionState) -> None:
    if not (state.live_attempt or state.execution.is_running):
        raise wrong_status(state.execution, "stop")


def _check_restart(state: ExecutionState) -> None:
    check_launch(state.history)
    if not state.attempt:
        raise IllegalTransition(
            f"Execution {state.execution.id} was not started through this queue. "
            f"Enqueue {state.execution.instance.name} with the same parameters to restart it."
        )
    JOB["retry"].check(state.attempt.current())


def _check_abandon(state: ExecutionState) -> None:
    if (job := state.live_job) and (job.execution_id or job.status in LEASED):
        raise IllegalTransition(f"Job {job.job_id} is running it. Cancel that job first.")
    if later := state.later_execution:
        raise _already_restarted(state.execution.id, later.id)
    if state.execution.status not in UNSUCCESSFUL:
        raise wrong_status(state.execution, "abandon")


def _check_recover(state: ExecutionState) -> None:
    execution, attempt = state.execution, state.attempt
    if not execution.is_running:
        raise wrong_status(execution, "recover")
    if attempt and attempt.status not in LEASED:
        raise IllegalTransition(
            f"Execution {execution.id} is waiting, and has no worker to lose. "
            "Any partitions or child jobs recover by themselves."
        )
    if attempt and not state.force and not Job.objects.expired().filter(pk=attempt.pk).exists():
        raise IllegalTransition(
            f"Worker {attempt.worker_id} still has a lease on execution {execution.id}. "
            "Stop it, wait for the lease to expire, or force the recovery."
        )


def _is_asked_to_stop(job: Job) -> bool:
    if job.status == JobStatus.WAITING and job.execution_id is not None:
        return get_repository().status(job.execution_id) == BatchStatus.STOPPING
    return job.status == JobStatus.CANCEL_REQUESTED


EXECUTION: Mapping[str, Rule[ExecutionState]] = {
    "stop": Rule(_check_stop, already_asked=lambda s: s.execution.status == BatchStatus.STOPPING),
    "restart": Rule(
        _check_restart, expected=lambda s: s.execution.status in UNSUCCESSFUL and not s.live_job
    ),
    "abandon": Rule(_check_abandon),
    "recover": Rule(_check_recover),
}
# These judge a lineage by its latest attempt.
JOB: Mapping[str, Rule[Job]] = {
    "cancel": Rule(check_cancel, already_asked=_is_asked_to_stop),
    "retry": Rule(lineages.check_start_again, expected=lambda j: j.status in lineages.RETRIABLE),
}


def available(table: Mapping[str, Rule[State]], state: State) -> AvailableActions:
    """Return the operations of a table that are allowed now and would change something."""
    names, refusal = [], ""
    for name, rule in table.items():
        try:
            rule.check(state)
        except BatchError as error:
            refusal = str(error) if rule.expected(state) else refusal
        else:
            if not rule.already_asked(state):
                names.append(name)
    return AvailableActions(tuple(names), refusal)
