"""A parent job that waits, without a lease, for the jobs that it queued: its partitions.

Lock the parent's row before queueing or ending any of its children. Two children that end
together would otherwise each leave it to the other to wake the parent.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from batchmeta.definitions.statuses import JobStatus
from batchmeta.models import Job, clock
from batchmeta.queue import admission, transitions
from batchmeta.queue.labels import index_labels
from batchmeta.queue.wake import announce, insert_and_announce

FROM_PARENT = ("queue", "priority", "scheduled_for", "labels", "fair_key")


def lock_parent(job: Job) -> Job | None:
    """Lock and return a job's parent, if it has one."""
    return Job.objects.lock_by_id(job.parent_id) if job.parent_id else None


def wait_for(
    parent: Job, children: Iterable[Mapping[str, Any]], max_parallel: int | None, step: str
) -> None:
    """Queue a locked parent's children, and end its lease. It keeps its concurrency key."""
    shared = {"parent_id": parent.pk, **{name: getattr(parent, name) for name in FROM_PARENT}}
    jobs = [Job.first_attempt(**child, **shared) for child in children]
    admission.admit_children(jobs, max_parallel)
    insert_and_announce(jobs)
    index_labels(jobs)
    transitions.move(
        parent,
        JobStatus.WAITING,
        lease_expires_at=None,
        worker_id=None,
        progress={"done": 0, "total": len(jobs), "message": step},
        recoveries=0,  # Getting this far counts as progress.
    )


def count_finished(parent: Job, child: Job) -> bool:
    """Count a finished child and let the next one start. Say whether it was the last."""
    admission.pass_turn(child)
    parent.progress = {**parent.progress, "done": parent.progress["done"] + 1}
    parent.save(update_fields=["progress"])
    return not Job.objects.live().filter(parent=parent.pk).exists()


def wake_parent(parent: Job) -> None:
    """Queue a locked parent again. Its wait for a worker is measured from `execution_time`."""
    transitions.move(parent, JobStatus.QUEUED, execution_time=clock.now())
    announce(parent)
