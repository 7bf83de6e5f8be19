"""What all fan-outs share: their rows, their turns under `max_parallel`, and who is awaited."""

import sys

from django.db.models import Exists, OuterRef, Q

from batchmeta.definitions.statuses import BatchStatus, Gate, JobStatus
from batchmeta.models import Child, FanOut, Job, JobExecution, clock
from batchmeta.models.children import ChildRole, is_live, latest_attempt
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import admission
from batchmeta.repository.records import StepRecord

TURNS_PER_QUERY = 1000


def create_fan_out(
    parent: Job, step: StepRecord, max_parallel: int | None, *, of_partitions: bool = False
) -> FanOut:
    """Add an active fan-out that has no children yet."""
    return FanOut.objects.create(
        name=step.name,
        step_id=step.id,
        parent_id=parent.pk,
        waiter_id=parent.pk,
        max_parallel=max_parallel,
        of_partitions=of_partitions,
        active_since=clock.Now(),
    )


def adopt(fan_out: FanOut, job: Job) -> Job:
    """Make an unsaved job a child of a fan-out."""
    job.parent_id = fan_out.parent_id
    if fan_out.max_parallel:
        admission.hold_new(job)
    return job


def first_role(fan_out: FanOut) -> str:
    """Return the role of a child that the fan-out has just queued."""
    return ChildRole.HELD.value if fan_out.max_parallel else ChildRole.OWN.value


def pass_turns(fan_out: FanOut) -> bool:
    """Let a locked fan-out's held children start, up to `max_parallel`. Say whether any may."""
    children = Child.objects.filter(fan_out=fan_out)
    # As a range, or the planner may take the index by position, and read every earlier child.
    held = children.filter(role__range=(ChildRole.HELD, ChildRole.HELD)).order_by(
        "role", "position"
    )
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


def has_live_child(fan_out: FanOut) -> bool:
    """Whether any child has yet to end, including those that somebody else queued."""
    shared = Child.objects.filter(fan_out=fan_out, role=ChildRole.SHARED)
    return fan_out.own_jobs().live().exists() or shared.live().exists()


def awaited_by(waiter_id: int) -> list[JobQuerySet]:
    """Return querysets that together hold the jobs that a waiting attempt waits for."""
    if not (fan_out := FanOut.objects.active().filter(waiter=waiter_id).first()):
        return []
    shared = Child.objects.filter(fan_out=fan_out, role=ChildRole.SHARED).values("root_job_id")
    return [fan_out.own_jobs(), Job.objects.filter(root_job_id__in=shared)]


def being_stopped() -> Q:
    """Return the condition that a live job has been asked to stop."""
    asked = JobExecution.objects.filter(pk=OuterRef("execution"), status=BatchStatus.STOPPING)
    return Q(status=JobStatus.CANCEL_REQUESTED) | Q(Exists(asked), status=JobStatus.WAITING)
