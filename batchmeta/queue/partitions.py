"""Partitions in the queue: jobs of their own, under a parent that waits without a lease.

Whatever parks a parent or ends one of its partitions locks the parent's row first. Two that end
together would otherwise each leave the wake-up to the other.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from batchmeta.definitions.statuses import FINISHED, Gate, JobStatus
from batchmeta.models import Job, clock
from batchmeta.queue.wake import announce, insert_and_announce


@dataclass(frozen=True)
class Partitions:
    """What the queue knows of the partitions of an execution's instance."""

    parent: Job
    instance_id: int

    def completed(self) -> set[str]:
        ours = Job.objects.filter(parent__execution__job_instance=self.instance_id)
        return set(ours.filter(status=JobStatus.COMPLETED).values_list("partition", flat=True))

    def reasons(self) -> dict[str, str]:
        ended = Job.objects.filter(parent=self.parent.pk, status__in=FINISHED).exclude(error="")
        return {job.partition: job.reason for job in ended.order_by("pk")}


def lock_parent(job: Job) -> Job | None:
    return Job.objects.lock_by_id(job.parent_id) if job.parent_id else None


def park(parent: Job, children: Iterable[Mapping[str, Any]], max_parallel: int | None) -> None:
    """Queue a locked parent's partitions, and take its lease. It keeps its concurrency key."""
    shared = {"parent_id": parent.pk, "queue": parent.queue, "priority": parent.priority}
    jobs = [
        Job.first_attempt(**child, **shared, scheduled_for=parent.scheduled_for)
        for child in children
    ]
    for job in jobs[max_parallel:] if max_parallel else ():
        job.gate = Gate.HELD.value
    insert_and_announce(jobs)
    parent.status, parent.lease_expires_at, parent.worker_id = JobStatus.WAITING.value, None, None
    parent.progress = {
        "done": 0,
        "total": len(jobs),
        "message": jobs[0].partition.rpartition(":")[0],
    }
    # Having got this far is progress.
    parent.recoveries = 0
    parent.save(update_fields=["status", "lease_expires_at", "worker_id", "progress", "recoveries"])


def count_finished(parent: Job, child: Job) -> bool:
    """Give a finished partition's turn to the next, and say whether it was the last."""
    live = Job.objects.live().filter(parent=parent.pk)
    held = live.at_gate(Gate.HELD).order_by("pk").only("queue")
    if child.gate != Gate.HELD and (following := held.first()):
        following.gate, following.not_before = Gate.OPEN, clock.now()
        following.save(update_fields=["gate", "not_before"])
        announce(following)
    parent.progress = {**parent.progress, "done": parent.progress["done"] + 1}
    parent.save(update_fields=["progress"])
    return not live.exists()


def wake_parent(parent: Job) -> None:
    # Its wait for a worker counts from here.
    parent.status, parent.execution_time = JobStatus.QUEUED.value, clock.now()
    parent.save(update_fields=["status", "execution_time"])
    announce(parent)
