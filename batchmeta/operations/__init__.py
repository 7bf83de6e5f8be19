"""The operator's verbs. Each admin action, route and command is one call to this module.

`stop`, `restart`, `abandon` and `recover` take an execution's id. `cancel` and `retry` take the
`job_id` of any attempt, and act on its lineage.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.options import Options
from batchmeta.definitions.statuses import LEASED, LIVE, RESTARTABLE, RUNNING, BatchStatus
from batchmeta.engine.execute import ExecutionOutcome
from batchmeta.engine.history import History
from batchmeta.exceptions import IllegalTransition, LeaseLost, NotFound
from batchmeta.lifecycle.cancel import cancel_lineage, cancel_locked
from batchmeta.lifecycle.endings import end_from_outside
from batchmeta.lifecycle.prune import Pruned, Pruner
from batchmeta.models import Job, Queue, clock
from batchmeta.queue import enqueue as enqueueing
from batchmeta.queue import lineages, wake
from batchmeta.queue.finish import AttemptOutcome, Cause
from batchmeta.reports.forecast import legible
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.identity import identify
from batchmeta.repository.outcomes import step_outcome
from batchmeta.repository.records import Execution
from batchmeta.repository.rules import check_launch
from batchmeta.results.outcome import StepOutcome

__all__ = [
    "abandon",
    "cancel",
    "enqueue",
    "enqueue_many",
    "outcomes",
    "pause",
    "prune",
    "recover",
    "request",
    "restart",
    "resume",
    "retry",
    "stop",
]


def request(
    name: str, parameters: Mapping[str, Any], options: Mapping[str, Any] | None = None
) -> Request:
    """Validate a wish for a job, by name. Nothing is stored."""
    wish = registry.get(name).using(**(options or {})).request(parameters)
    if isinstance(wish.definition, BatchDefinition):
        # It refuses values that history cannot hold.
        identify(wish.definition, wish.arguments.values)
    return wish


def enqueue(request: Request) -> tuple[Job, bool]:
    """Return the job, and whether it is new and not the answer to an earlier request."""
    return enqueueing.submit(request)


def enqueue_many(requests: Iterable[Request]) -> list[tuple[Job, bool]]:
    return enqueueing.submit_many(requests)


def cancel(job_id: UUID | str) -> Job:
    """Cancel a waiting job at once, or ask a running one to stop. Return the latest attempt."""
    return cancel_lineage(lineages.find(job_id))


def retry(job_id: UUID | str) -> Job:
    """Add an attempt to a failed or cancelled lineage, and return it."""
    job = lineages.find(job_id)
    return dialect().transact(lambda: lineages.start_again(lineages.lock_latest(job)))


def stop(execution_id: int) -> Execution:
    """Ask an execution to stop at its next chunk. If it has just been recovered, that holds too."""
    execution = _execution(execution_id)
    if (attempt := _attempt(execution)) and attempt.current().status in LIVE:
        cancel(attempt.job_id)
    elif not get_repository().change_status(execution_id, RUNNING, BatchStatus.STOPPING):
        raise _illegal(execution, "a running one can be stopped")
    return _execution(execution_id)


def restart(execution_id: int) -> Job:
    """Queue the next attempt at a failed or stopped execution's instance, and return it."""
    conf.require_queue()
    execution = _execution(execution_id)
    check_launch(get_repository().executions(instance_id=execution.instance.id))
    if attempt := _attempt(execution):
        return retry(attempt.job_id)
    raise IllegalTransition(
        f"Execution {execution_id} was not started through this queue. "
        f"Enqueue {execution.instance.name} with the same parameters to restart it."
    )


def abandon(execution_id: int) -> Execution:
    """Close a failed or stopped execution's instance for good, and cancel a waiting restart."""
    repository, execution = get_repository(), _execution(execution_id)
    instance = execution.instance

    def close() -> None:
        if conf.has_queue() and (
            live := enqueueing.live_job_of_instance(instance.name, instance.key)
        ):
            if (latest := lineages.lock_latest(live)).execution_id or latest.status in LEASED:
                raise IllegalTransition(f"Job {latest.job_id} is running it. Stop that first.")
            cancel_locked(latest)
        last = repository.last_execution(instance.id)
        if last and last.id != execution_id:
            raise IllegalTransition(f"Execution {last.id} has followed execution {execution_id}.")
        ended = (*RESTARTABLE, BatchStatus.UNKNOWN)
        if not repository.change_status(execution_id, ended, BatchStatus.ABANDONED):
            raise _illegal(execution, "a failed or stopped one can be abandoned")

    dialect().transact(close) if conf.has_queue() else close()
    return _execution(execution_id)


def recover(execution_id: int, *, force: bool = False) -> Execution:
    """End a running execution whose process is dead, so that its instance can go on.

    While its lease is valid this takes `force`. Its owner, if alive, then commits nothing more.
    """
    execution = _execution(execution_id)
    if not execution.is_running:
        raise _illegal(execution, "a running one can be recovered")
    error = LeaseLost("An operator recovered it.")
    if attempt := _attempt(execution):
        if attempt.status not in LEASED:
            raise IllegalTransition(
                f"Execution {execution_id} waits for its partitions, which recover by themselves."
            )
        if not force and not Job.objects.expired().filter(pk=attempt.pk).exists():
            raise IllegalTransition(
                f"Worker {attempt.worker_id} still has a lease on execution {execution_id}. "
                "Stop it, wait for the lease to expire, or force the recovery."
            )
        end_from_outside(attempt, AttemptOutcome(Cause.LOST, error))
    else:
        stopping = execution.status == BatchStatus.STOPPING
        status = BatchStatus.STOPPED if stopping else BatchStatus.FAILED
        ExecutionOutcome(status, error).record(get_repository(), execution_id)
    return _execution(execution_id)


def outcomes(execution_id: int, repository: JobRepository | None = None) -> list[StepOutcome]:
    """Return what each step of the instance had come to by the end of an execution."""
    repository = repository or get_repository()
    if not (executions := repository.history_for(execution_id, None)):
        raise _not_found(execution_id)
    history = History(legible(each for each in executions if each.id <= execution_id))
    return [step_outcome(step.name, step.rows, repository, step.parts) for step in history.steps()]


def pause(queue: str) -> None:
    """Let no more of a queue's jobs start. Running ones go on."""
    _set_paused(queue, True)


def resume(queue: str) -> None:
    _set_paused(queue, False)
    wake.wake(queue)


def prune(
    older_than: timedelta,
    *,
    dry_run: bool = False,
    include_unfinished: bool = False,
    include_foreign: bool = False,
) -> Pruned:
    """Delete the lineages and instances that ended more than `older_than` ago."""
    conf.require_queue()
    pruner = Pruner(
        older_than,
        dry_run=dry_run,
        include_unfinished=include_unfinished,
        include_foreign=include_foreign,
    )
    batches = list(pruner.batches())
    return Pruned(sum(b.instances for b in batches), sum(b.lineages for b in batches))


def _execution(execution_id: int) -> Execution:
    if execution := get_repository().execution(execution_id):
        return execution
    raise _not_found(execution_id)


def _not_found(execution_id: int) -> NotFound:
    return NotFound(f"There is no execution {execution_id}.")


def _attempt(execution: Execution) -> Job | None:
    attempts = Job.objects.filter(execution=execution.id) if conf.has_queue() else ()
    return next(iter(attempts), None)


def _illegal(execution: Execution, rule: str) -> IllegalTransition:
    return IllegalTransition(f"Execution {execution.id} is {execution.status}. Only {rule}.")


def _set_paused(queue: str, paused: bool) -> None:
    conf.require_queue()
    since = clock.now() if paused else None
    name = Options().merge({"queue": queue}).queue
    dialect().transact(lambda: Queue.objects.update_or_create({"paused_at": since}, name=name))
