"""Accepts jobs, as part of the caller's transaction."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from datetime import datetime
from functools import cache
from itertools import groupby, islice

from django.db import IntegrityError, transaction

from batchmeta import conf, exceptions
from batchmeta.definitions import registry, tenants
from batchmeta.definitions.definition import BatchDefinition, Definition, PreviewDefinition, Request
from batchmeta.definitions.statuses import LIVE
from batchmeta.models import Job, clock
from batchmeta.queue import admission
from batchmeta.queue.instances import identity_of, live_job_of_instance, reserve_instance
from batchmeta.queue.labels import index_labels, labels_for
from batchmeta.queue.wake import insert_and_announce, insert_and_announce_many
from batchmeta.repository import get_repository
from batchmeta.repository.identity import needs_run_id
from batchmeta.repository.rules import check_launch

ROWS_PER_INSERT = 1000
RACES = 5


def enqueue(request: Request) -> Job:
    """Queue one job, or return the existing job that its keys name."""
    return submit(request)[0]


def submit(request: Request, run_id: int | None = None) -> tuple[Job, bool]:
    """Return a request's job, and whether it is new and not that of an earlier request."""
    conf.require_queue()
    labels = labels_for(request)
    with tenants.unconfined() if tenants.confined_to() else nullcontext():
        return _submit(_build(request, labels, clock.now, run_id), request)


def _submit(job: Job, request: Request) -> tuple[Job, bool]:
    if _may_collide(job):
        return _insert_or_find(job, request)
    with transaction.atomic(conf.get().DATABASE) if job.labels else nullcontext():
        _insert(job)
    return job, True


def enqueue_many(requests: Iterable[Request]) -> list[Job]:
    """Queue all of the jobs or none, and return them in order."""
    return [job for job, _ in submit_many(requests)]


def submit_many(
    requests: Iterable[Request], adjust: Callable[[Job], Job] = lambda job: job
) -> list[tuple[Job, bool]]:
    """Do `submit` for many requests in one transaction. `adjust` sees each job unsaved."""
    conf.require_queue()
    now = cache(clock.now)
    answers: list[tuple[Job, bool]] = []

    def batches(run: Iterator[tuple[Job, Request]]) -> Iterator[list[Job]]:
        while jobs := [job for job, _ in islice(run, ROWS_PER_INSERT)]:
            answers.extend((job, True) for job in jobs)
            yield jobs

    def on_waiting_lists(run: Iterator[tuple[Job, Request]]) -> Iterator[tuple[Job, Request]]:
        if not is_limited:
            return run
        pairs = list(run)
        admission.join_waiting_lists((job for job, _ in pairs), now())
        return iter(pairs)

    with transaction.atomic(conf.get().DATABASE), ExitStack() as stack:
        # The caller's generator and middleware run first: they may use the connection in any way.
        labelled = [(request, labels_for(request)) for request in requests]
        stack.enter_context(tenants.unconfined())
        is_limited = any(r.options.concurrency_key or r.options.rate for r, _ in labelled)
        built = ((adjust(_build(request, labels, now)), request) for request, labels in labelled)
        for may_collide, run in groupby(built, lambda pair: _may_collide(pair[0])):
            if may_collide:
                answers += (_insert_or_find(job, request) for job, request in run)
            else:
                start = len(answers)
                insert_and_announce_many(batches(on_waiting_lists(run)))
                index_labels(job for job, _ in answers[start:])
    return answers


def check_history(job: Job, definition: Definition | None) -> None:
    """Refuse a batch job whose instance cannot run again, for example because it is complete.

    The caller needs the refusal now, inside its own transaction, and not later from a worker.
    """
    if job.instance_key:
        history = get_repository().history(job.type, job.instance_key)
        check_launch(history, restartable=getattr(definition, "restartable", True))


def check_key_is_free(job: Job) -> None:
    """Refuse a job with `if_active="reject"` while another has its concurrency key."""
    key = job.concurrency_key
    if key and job.if_active == "reject" and Job.objects.has_concurrency_key(key, LIVE):
        raise exceptions.ConcurrencyKeyActive(f"A job with the concurrency key {key!r} is active.")


def _build(
    request: Request, labels: dict[str, str], now: Callable[[], datetime], run_id: int | None = None
) -> Job:
    definition, options, tick = request.definition, request.options, request.scheduled_for
    job = Job.first_attempt(
        type=definition.name,
        payload=request.arguments.payload,
        secrets=request.arguments.secrets,
        defaulted=request.arguments.defaulted,
        queue=options.queue,
        priority=options.priority,
        idempotency_key=options.idempotency_key,
        concurrency_key=options.concurrency_key,
        if_active=options.if_active,
        scheduled_for=tick and clock.storable(tick),
        schedule=request.schedule,
        run_id=run_id,
        labels=labels,
        follows=request.follows,
    )
    job.concurrency, job.fair_key = options.concurrency or 1, options.fair_key or ""
    if rate := options.rate:
        job.rate_key, job.rate_limit, job.rate_period = rate.key, rate.limit, rate.per
    admission.admit_new(job, options.run_after, now)
    if isinstance(definition, BatchDefinition):
        identity = identity_of(job, definition, request.arguments.values)
        if not needs_run_id(definition, run_id, tick):
            job.type, job.instance_key = reserve_instance(definition, identity)
    elif isinstance(definition, PreviewDefinition):
        job.confirm_options = definition.confirm_options()
    return job


def _insert(job: Job) -> None:
    insert_and_announce([job])
    index_labels([job])


def _may_collide(job: Job) -> bool:
    return bool(job.idempotency_key or job.instance_key or job.if_active == "reject")


def _insert_or_find(job: Job, request: Request) -> tuple[Job, bool]:
    """Unique indexes settle a race. A savepoint keeps the loser's transaction usable."""
    races = 0
    while not (existing := _find(job, request)):
        try:
            with transaction.atomic(conf.get().DATABASE):
                _insert(job)
                # After the insert, when no other lineage can still complete the instance.
                check_history(job, request.definition)
        except IntegrityError:
            # Above READ COMMITTED, this transaction never sees the row that it lost to.
            if (races := races + 1) == RACES:
                raise
        else:
            return job, True
    return existing, False


def _find(job: Job, request: Request) -> Job | None:
    key = job.idempotency_key
    if key and (earlier := Job.objects.by_idempotency_key(key, job.tenant)):
        with suppress(exceptions.InvalidParameters):
            values = request.definition.signature.restore(earlier.parameters, earlier.defaulted)
            is_same_job = registry.current_name(earlier.type) == registry.current_name(job.type)
            if is_same_job and values == request.arguments.values:
                return earlier
        raise exceptions.IdempotencyConflict(
            f"The idempotency key {key!r} belongs to job {earlier.root_job_id}, "
            "which has another name or other parameters."
        )
    if live := live_job_of_instance(job.type, job.instance_key):
        return live
    check_key_is_free(job)
    return None
