"""Queues the child jobs of a `run.jobs` step, and queues again those that did not complete.

Both happen in the transaction of the step's checkpoint, a page at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from batchmeta import exceptions
from batchmeta.definitions import labels
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.logs import logger
from batchmeta.models import Child, FanOut, Job, clock
from batchmeta.models.children import ChildQuerySet, ChildRole, latest_attempt
from batchmeta.queue import admission, lineages
from batchmeta.queue.enqueue import submit_many
from batchmeta.queue.fanout.children import adopt, being_stopped, create_fan_out, first_role
from batchmeta.queue.instances import find_instance, live_job_of_instance
from batchmeta.queue.labels import tenant_for
from batchmeta.queue.limits import keys
from batchmeta.repository.identity import identify
from batchmeta.repository.records import StepRecord
from batchmeta.utils.batches import batched

PAGE = 1000


def queue(parent: Job, step: StepRecord, requests: Iterable[Request], limit: int | None) -> int:
    """Queue a child for each request, at most `limit` to run at once. Return the fan-out's id."""
    fan_out = create_fan_out(parent, step, limit)
    ancestors = list(_ancestors(Job.objects.get(pk=parent.pk)))
    inheriting = map(partial(_inherit_labels, parent), requests)
    position = complete = 0
    for page in batched(inheriting, PAGE):
        children = []
        for job, is_new in _submit(fan_out, page):
            if job and job.status in LIVE:
                _refuse_waiting_for_ever(job, ancestors)
            complete += not job or job.status == JobStatus.COMPLETED
            children.append(
                Child(
                    fan_out_id=fan_out.pk,
                    position=position,
                    root_job_id=job.root_job_id if job else None,
                    role=first_role(fan_out) if is_new else ChildRole.SHARED.value,
                )
            )
            position += 1
        Child.objects.bulk_create(children)
    if complete:
        message = "%s of the %s child jobs of %s have completed before, and do not run again"
        # The job's log leaves out the routine lines of our main logger.
        logger.getChild("children").info(message, complete, position, step.name)
    return fan_out.pk


def resume(waiter: Job, fan_out_id: int, limit: int | None, *, retry: bool) -> bool:
    """Have an attempt wait for a fan-out, and retry its failed and cancelled children.

    Without `retry`, an attempt that only replaces an interrupted one retries none: a crash is no
    second chance. Return whether to call this again with `retry`, once the children have ended.
    """
    fan_out = FanOut.objects.select_for_update().get(pk=fan_out_id)
    retry = retry or _has_ended_since(fan_out.waiter_id, waiter)
    fan_out.waiter_id, fan_out.max_parallel, fan_out.active_since = waiter.pk, limit, clock.now()
    fan_out.save()
    if not retry:
        return False
    # Children are still being cancelled. Wait, or those cancellations would count as new failures.
    if fan_out.own_jobs().live().filter(being_stopped()).exists():
        return True
    children = Child.objects.filter(fan_out=fan_out).annotate(
        attempt_id=latest_attempt("pk"), status=latest_attempt("status")
    )
    rest = unfinished = children.filter(status__in=lineages.RETRIABLE).order_by("position")
    while page := list(rest.values_list("position", "attempt_id")[:PAGE]):
        _retry(fan_out, {attempt_id for _, attempt_id in page})
        rest = unfinished.filter(position__gt=page[-1][0])
    return False


def _has_ended_since(earlier_id: int, attempt: Job) -> bool:
    """Whether the job has failed or been cancelled between an earlier attempt and this one."""
    since = Job.objects.attempts(attempt.root_job_id).filter(pk__gte=earlier_id)
    statuses = dict(since.values_list("pk", "status"))
    return earlier_id not in statuses or any(s in lineages.RETRIABLE for s in statuses.values())


def _inherit_labels(parent: Job, request: Request) -> Request:
    if not parent.labels:
        return request
    inherited = {name: value for name, value in parent.labels.items() if name != labels.USER}
    if labels.UNTRUSTED in inherited:
        inherited[labels.UNTRUSTED] = ""  # Its names are those of the parent's parameters.
    options = request.options.model_copy(update={"labels": inherited | request.options.labels})
    return replace(request, options=options, user=parent.labels.get(labels.USER))


def _submit(fan_out: FanOut, requests: Sequence[Request]) -> Iterator[tuple[Job | None, bool]]:
    """Yield each request's job, and whether it is new. A complete instance may have no job."""
    adopting = partial(adopt, fan_out)
    definition = requests[0].definition
    if not isinstance(definition, BatchDefinition) or definition.repeatable:
        yield from submit_many(requests, adopting)
        return
    for request in requests:
        try:
            yield from submit_many([request], adopting)
        except exceptions.JobAbandoned:
            raise
        except exceptions.JobAlreadyComplete:
            identity = identify(definition, request.arguments.values, tenant=tenant_for(request))
            yield _completing_job(*find_instance(definition, identity)), False


def _ancestors(job: Job | None) -> Iterator[Job]:
    """Yield a job, its parent, and so on, as far as they still wait."""
    while job and job.current().status in LIVE:
        yield job
        job = Job.objects.filter(pk=job.parent_id).first() if job.parent_id else None


def _refuse_waiting_for_ever(child: Job, ancestors: Sequence[Job]) -> None:
    """Refuse at once what is certain to be a deadlock. Workers break any other when it happens."""
    for ancestor in ancestors:
        if (
            child.instance_key
            and child.instance_key == ancestor.instance_key
            and (child.type == ancestor.type)
        ):
            raise exceptions.JobAlreadyRunning(
                f"{child.type} would wait for itself: a child has the same identifying parameters."
            )
    key = child.concurrency_key
    holders = [ancestor for ancestor in ancestors if key and ancestor.concurrency_key == key]
    if not keys.room(child, dict(enumerate(holder.concurrency for holder in holders))):
        raise exceptions.ConcurrencyKeyActive(
            f"A child would wait for ever for the concurrency key {key!r}, "
            f"which {holders[0].type} holds while it waits for its children."
        )


def _retry(fan_out: FanOut, attempt_ids: set[int]) -> None:
    jobs = list(Job.objects.filter(pk__in=attempt_ids).select_for_update().order_by("pk"))
    retried = lineages.start_many_again(jobs)
    own = [job for job in retried if job.parent_id == fan_out.parent_id]
    if fan_out.max_parallel:
        admission.hold(own)
    _children(fan_out, [job.root_job_id for job in own]).exclude(role=ChildRole.SHARED).update(
        role=first_role(fan_out)
    )
    for job in jobs:
        if job.instance_key and (other := _successor(job)):
            _children(fan_out, [job.root_job_id]).update(
                root_job_id=other.root_job_id, role=ChildRole.SHARED
            )


def _successor(job: Job) -> Job | None:
    """Return the job of another lineage that has completed a child's instance, or is running it."""
    key = job.instance_key or ""
    found = live_job_of_instance(job.type, key) or _completing_job(job.type, key)
    return found if found and found.root_job_id != job.root_job_id else None


def _completing_job(name: str, instance_key: str) -> Job | None:
    instance = {"execution__job_instance__job_name": name}
    instance["execution__job_instance__job_key"] = instance_key
    return next(iter(Job.objects.filter(status=JobStatus.COMPLETED, **instance)), None)


def _children(fan_out: FanOut, roots: Sequence[UUID]) -> ChildQuerySet:
    return Child.objects.filter(fan_out=fan_out, root_job_id__in=roots)
