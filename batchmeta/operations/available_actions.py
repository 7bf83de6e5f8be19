"""Which operations are worth offering now: those that `operations` accepts and that do something.

It is a snapshot. The operation itself checks again, under a lock.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from batchmeta.definitions.statuses import LEASED, LIVE, RESTARTABLE, BatchStatus, JobStatus
from batchmeta.exceptions import BatchError
from batchmeta.models import Job
from batchmeta.queue import lineages
from batchmeta.queue.enqueue import live_job_of_instance
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution
from batchmeta.repository.rules import check_launch


@dataclass(frozen=True)
class Offers:
    operations: Sequence[str] = ()
    obstacle: str = ""
    """Why what has failed or stopped cannot go again."""


def for_lineage(latest: Job) -> Offers:
    """Say what can be done to a lineage, given its latest attempt."""
    if latest.status in LIVE:
        return Offers([] if _is_asked_to_stop(latest) else ["cancel"])
    if latest.status not in lineages.RETRIABLE:
        return Offers()
    try:
        lineages.check_start_again(latest)
    except BatchError as refusal:
        return Offers(obstacle=str(refusal))
    return Offers(["retry"])


def for_execution(executions: Sequence[Execution], attempt: Job | None) -> Offers:
    """Say what can be done to the first of an instance's executions, given newest first."""
    execution = executions[0]
    if execution.is_running:
        stop = [] if execution.status == BatchStatus.STOPPING else ["stop"]
        unowned = attempt is None or Job.objects.expired().filter(pk=attempt.pk).exists()
        return Offers([*stop, "recover"] if unowned else stop)
    if execution.status not in (*RESTARTABLE, BatchStatus.UNKNOWN):
        return Offers()

    live = live_job_of_instance(execution.instance.name, execution.instance.key)
    if live:
        # `stop` reaches a waiting restart only through the lineage of the execution's own job.
        stop = ["stop"] if attempt and attempt.root_job_id == live.root_job_id else []
        return Offers(stop if live.status in LEASED else [*stop, "abandon"])
    if obstacle := _restart_obstacle(executions, attempt):
        return Offers(["abandon"], obstacle)
    return Offers(["restart", "abandon"])


def _is_asked_to_stop(job: Job) -> bool:
    if job.status == JobStatus.WAITING and job.execution_id is not None:
        return get_repository().status(job.execution_id) == BatchStatus.STOPPING
    return job.status == JobStatus.CANCEL_REQUESTED


def _restart_obstacle(executions: Sequence[Execution], attempt: Job | None) -> str:
    try:
        check_launch(executions)
        if attempt is None:
            return "It was not started through this queue. Launch it with the same parameters."
        lineages.check_start_again(attempt.current())
    except BatchError as refusal:
        return str(refusal)
    return ""
