"""Queues a step's unfinished partitions, and counts those that have ended.

Partitions run inside their parent's execution, so they are queued only as the parent starts to
wait, and each execution has a fan-out of its own.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from batchmeta.models import Child, FanOut, Job, clock
from batchmeta.queue import admission
from batchmeta.queue.fanout import children
from batchmeta.queue.labels import index_labels
from batchmeta.queue.wake import insert_and_announce
from batchmeta.repository.records import StepRecord

FROM_PARENT = ("queue", "priority", "scheduled_for", "labels", "fair_key")


def queue(
    parent: Job, step: StepRecord, partitions: Iterable[Mapping[str, Any]], max_parallel: int | None
) -> dict[str, Any]:
    """Queue a job for each partition's columns. Return the parent's first `progress`."""
    fan_out = children.create_fan_out(parent, step, max_parallel, of_partitions=True)
    inherited = {name: getattr(parent, name) for name in FROM_PARENT}
    jobs = [Job.first_attempt(**columns, **inherited) for columns in partitions]
    for job in jobs:
        admission.admit_new(job, None, clock.now)
        children.adopt(fan_out, job)
    insert_and_announce(jobs)
    index_labels(jobs)
    role = children.first_role(fan_out)
    Child.objects.bulk_create(
        Child(fan_out=fan_out, position=position, root_job_id=job.root_job_id, role=role)
        for position, job in enumerate(jobs)
    )
    children.pass_turns(fan_out)
    return {"done": 0, "total": len(jobs), "message": step.name}


def store_progress(fan_out: FanOut, waiter: Job) -> None:
    """Count a fan-out's finished partitions in the `progress` of the locked job that waits."""
    waiter.progress["done"] = waiter.progress["total"] - fan_out.own_jobs().live().count()
    waiter.save(update_fields=["progress"])
