"""Accepts jobs, as part of the caller's transaction."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from datetime import datetime
from functools import cache
from itertools import groupby

from django.db import IntegrityError, transaction

from batchmeta import conf, exceptions
from batchmeta.databases import dialect
from batchmeta.definitions import registry, tenants
from batchmeta.definitions.definition import BatchDefinition, Definition, PreviewDefinition, Request
from batchmeta.definitions.statuses import LIVE
from batchmeta.models import Job, clock
from batchmeta.queue import admission, bursts, hooks
from batchmeta.queue.columns import option_columns
from batchmeta.queue.instances import identity_of, live_job_of_instance, reserve_instance
from batchmeta.queue.labels import index_labels, labels_for
from batchmeta.queue.wake import insert_and_announce, insert_and_announce_many
from batchmeta.repository import get_repository
from batchmeta.repository.identity import needs_run_id
from batchmeta.repository.rules import check_launch
from batchmeta.utils.batches import batched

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
    if job.debounce_key:
        with _transaction():
            return _join_or_insert([job])[0]
    if _may_collide(job):
        return _insert_or_find(job, request)
    with transaction.atomic(conf.get().DATABASE) if job.labels else nullcontext():
        _insert(job)
    return job, True


def enqueue_many(requests: Iterable[Request]) -> list[Job]:
    """Queue all of the jobs or none, and return them in order."""
    return [job for job, _ in submit_many(requests)]


def submit_many(
    requests: Iterable[Request], adjust: Callable[[Job], Job] | None = None
) -> list[tuple[Job, bool]]:
    """Do `submit` for many requests in one transaction. `adjust` sees each job unsaved."""
    conf.require_queue()
    now = cache(clock.now)
    answers: list[tuple[Job, bool]] = []

    def batches(run: Iterator[tuple[Job, Request]]) -> Iterator[list[Job]]:
        for jobs in batched((job for job, _ in run), ROWS_PER_INSERT):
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
        built = ((_build(r, labels, now, adjust=adjust), r) for r, labels in labelled)
        for (is_debounced, may_collide), run in groupby(built, lambda pair: _kind(pair[0])):
            if is_debounced:
                for jobs in batched((job for job, _ in run), ROWS_PER_INSERT):
                    answers += _join_or_insert(jobs)
            elif may_collide:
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
    request: Request,
    labels: dict[str, str],
    now: Callable[[], datetime],
    run_id: int | None = None,
    adjust: Callable[[Job], Job] | None = None,
) -> Job:
    definition, options, tick = request.definition, request.options, request.scheduled_for
    job = Job.first_attempt(
        type=definition.name,
        payload=request.arguments.payload,
        secrets=request.arguments.secrets,
        defaulted=request.arguments.defaulted,
        idempotency_key=options.idempotency_key,
        if_active=options.if_active,
        scheduled_for=tick and clock.storable(tick),
        schedule=request.schedule,
        run_id=run_id,
        labels=labels,
        follows=request.follows,
        caused_by=hooks.running_alert(),
        **option_columns(options),
    )
    if options.on_finish or options.webhook:
        job.on_finish = hooks.hooks_for(options, job.root_job_id)
    if options.debounce:
        job.concurrency_key = job.concurrency_key or bursts.turn_key(options.debounce, job.tenant)
        now = cache(now)
    admission.admit_new(job, options.run_after, now)
    if isinstance(definition, BatchDefinition):
        identity = identity_of(job, definition, request.arguments.values)
        if not needs_run_id(definition, run_id, tick):
            job.type, job.instance_key = reserve_instance(definition, identity)
    elif isinstance(definition, PreviewDefinition):
        job.confirm_options = definition.confirm_options()
    job = adjust(job) if adjust else job
    if options.debounce:
        bursts.mark(job, options.debounce, now())
    return job


def _transaction() -> AbstractContextManager[None]:
    """Open a transaction in which a read may precede a write, or a savepoint in the caller's."""
    database = dialect()
    if database.connection.get_autocommit():
        return database.transaction()
    return transaction.atomic(database.connection.alias)


def _join_or_insert(jobs: list[Job]) -> list[tuple[Job, bool]]:
    answers = [(one, one is job) for job, one in zip(jobs, bursts.join(jobs), strict=True)]
    if new := [job for job, is_new in answers if is_new]:
        insert_and_announce(new)
        index_labels(new)
    return answers


def _insert(job: Job) -> None:
    insert_and_announce([job])
    index_labels([job])


def _kind(job: Job) -> tuple[bool, bool]:
    return bool(job.debounce_key), _may_collide(job)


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
        with _transaction() if job.on_finish else nullcontext():
            if hooks.add_to(live, job.on_finish):
                return live
    check_key_is_free(job)
    return None
