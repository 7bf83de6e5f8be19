"""A parent job that waits, without a lease, for its partitions or its child jobs.

Two children that end together must not each leave it to the other to wake the parent.

- Partitions share their parent's execution, so each locks the parent's row before it ends.
- Child jobs lock nothing. Each looks for a live sibling after its own end has committed, so the
  last one finds none. If its process dies in between, any worker's next sweep wakes the parent.
"""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from django.db import Error, transaction
from django.db.models import Exists, OuterRef, Q

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import BatchStatus, Gate, JobStatus
from batchmeta.logs import logger
from batchmeta.models import Child, FanOut, Job, JobExecution, clock
from batchmeta.models.children import ChildRole, is_live, latest_attempt
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import admission, transitions
from batchmeta.queue.labels import index_labels
from batchmeta.queue.wake import announce, insert_and_announce
from batchmeta.repository import get_repository
from batchmeta.utils import text

FROM_PARENT = ("queue", "priority", "scheduled_for", "labels", "fair_key")
TURNS_PER_QUERY = 1000


def wait(parent: Job, **columns: Any) -> None:
    """End a locked parent's lease. It keeps its concurrency key."""
    no_lease = {"lease_expires_at": None, "worker_id": None}
    # Getting this far counts as progress.
    transitions.move(parent, JobStatus.WAITING, recoveries=0, **no_lease, **columns)


def wake_parent(parent: Job) -> None:
    """Queue a locked parent again. Its wait for a worker is measured from `execution_time`."""
    transitions.move(parent, JobStatus.QUEUED, execution_time=clock.now())
    announce(parent)


def awaited_by(waiter_id: int) -> list[JobQuerySet]:
    """Return querysets that together hold the jobs that a waiting attempt waits for."""
    if not (fan_out := FanOut.objects.active().filter(waiter=waiter_id).first()):
        return [Job.objects.partitions().filter(parent=waiter_id)]
    shared = Child.objects.filter(fan_out=fan_out, role=ChildRole.SHARED).values("root_job_id")
    return [Job.objects.children_of(fan_out.parent_id), Job.objects.filter(root_job_id__in=shared)]


# Partitions


def lock_parent(job: Job) -> Job | None:
    """Lock and return a partition's parent. Any other job gives None."""
    return Job.objects.lock_by_id(job.parent_id) if job.parent_id and job.partition else None


def wait_for_partitions(
    parent: Job, partitions: Iterable[Mapping[str, Any]], max_parallel: int | None, step: str
) -> None:
    """Queue a locked parent's partitions, and have it wait."""
    shared = {"parent_id": parent.pk, **{name: getattr(parent, name) for name in FROM_PARENT}}
    jobs = [Job.first_attempt(**partition, **shared) for partition in partitions]
    admission.admit_children(jobs, max_parallel)
    insert_and_announce(jobs)
    index_labels(jobs)
    wait(parent, progress={"done": 0, "total": len(jobs), "message": step})


def count_finished(parent: Job, partition: Job) -> bool:
    """Count a finished partition and let the next one start. Say whether it was the last."""
    admission.pass_turn(partition)
    parent.progress = {**parent.progress, "done": parent.progress["done"] + 1}
    parent.save(update_fields=["progress"])
    return not Job.objects.live().partitions().filter(parent=parent.pk).exists()


# Child jobs


def wait_for_children(parent: Job) -> None:
    """Have a locked parent wait for the child jobs that it has queued, which may have ended."""
    wait(parent, progress=None)
    _advance_on_commit(Q(waiter=parent.pk))


def tell_parents(ended: Iterable[Job]) -> None:
    """Once the end of these lineages has committed, advance the parents of any child jobs."""
    for parent_id in {job.parent_id for job in ended if job.is_child}:
        sibling = Job.objects.live().children_of(OuterRef("parent"))
        has_news = Q(max_parallel__isnull=False) | ~Exists(sibling)
        _advance_on_commit(Q(has_news, parent=parent_id))


def advance(fan_out_id: int) -> bool:
    """In a transaction, pass on free turns, or wake the waiting job. Say whether it did either."""
    fan_out = FanOut.objects.active().select_for_update().filter(pk=fan_out_id).first()
    if not fan_out or FanOut.objects.stopping().filter(pk=fan_out_id).exists():
        return False
    if _pass_turns(fan_out):
        return True
    shared = Child.objects.filter(fan_out=fan_out, role=ChildRole.SHARED)
    if Job.objects.live().children_of(fan_out.parent_id).exists() or shared.live().exists():
        return False
    waiter = Job.objects.filter(status=JobStatus.WAITING).lock_by_id(fan_out.waiter_id)
    # A request to stop takes the same lock, so none can come between this check and the wake.
    if not waiter or get_repository().status(waiter.execution_id or 0) == BatchStatus.STOPPING:
        return False
    deactivate(fan_out)
    wake_parent(waiter)
    return True


def being_stopped() -> Q:
    """Return the condition that a live job has been asked to stop."""
    asked = JobExecution.objects.filter(pk=OuterRef("execution"), status=BatchStatus.STOPPING)
    return Q(status=JobStatus.CANCEL_REQUESTED) | Q(Exists(asked), status=JobStatus.WAITING)


def deactivate(fan_out: FanOut) -> None:
    """Note that nothing waits for a locked fan-out any more."""
    FanOut.objects.filter(pk=fan_out.pk).update(active_since=None)


def _advance_on_commit(which: Q) -> None:
    def advance_all() -> None:
        try:
            for pk in FanOut.objects.active().filter(which).values_list("pk", flat=True):
                dialect().transact(partial(advance, pk), patience=1)
        except Error as error:
            logger.warning("A waiting parent is left for the next sweep: %s", text.summarise(error))

    transaction.on_commit(advance_all, conf.get().DATABASE)


def _pass_turns(fan_out: FanOut) -> bool:
    """Let held children start, until `max_parallel` have a turn. Say whether any may."""
    children = Child.objects.filter(fan_out=fan_out)
    held = children.filter(role=ChildRole.HELD).order_by("position")
    turns = dict(children.filter(role=ChildRole.TURN).values_list("pk", is_live()))
    if ended := [pk for pk, live in turns.items() if not live]:
        Child.objects.filter(pk__in=ended).update(role=ChildRole.OWN)
    # A restart may have lifted the limit.
    limit = fan_out.max_parallel or sys.maxsize
    free = at_first = limit - sum(turns.values())
    following = held.values_list("pk", latest_attempt("pk"))
    while free > 0 and (page := dict(following[: min(free, TURNS_PER_QUERY)])):
        Child.objects.filter(pk__in=page).update(role=ChildRole.TURN)
        # A child that was cancelled while it was held uses no turn.
        if jobs := list(Job.objects.lock_at_gate(Gate.HELD, page.values()).values()):
            admission.admit_held(jobs)
            free -= len(jobs)
    return free < at_first
