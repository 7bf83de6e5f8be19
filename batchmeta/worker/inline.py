"""`.run()`: a batch job in the calling thread, under a lease like any other."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db import IntegrityError
from django.db.models import Q

from batchmeta import conf, exceptions
from batchmeta.databases import dialect
from batchmeta.databases.missing_columns import deferring_missing_columns
from batchmeta.definitions import registry
from batchmeta.definitions.definition import Request
from batchmeta.definitions.statuses import LIVE, UNCLAIMED, JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.launch import as_last_named, stored_key, unfinished_run_id
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.cancel import cancel_lineage
from batchmeta.models import Job
from batchmeta.queue import lineages
from batchmeta.queue.claims import claim_now
from batchmeta.queue.enqueue import submit
from batchmeta.queue.fanout.children import awaited_by
from batchmeta.queue.instances import find_instance
from batchmeta.queue.labels import tenant_for
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.identity import identify
from batchmeta.repository.memory import MemoryRepository, Store
from batchmeta.repository.records import Execution
from batchmeta.worker.inline_jobs import InlineJobs
from batchmeta.worker.leases import LeaseRenewer, new_worker_id
from batchmeta.worker.runners import Runner
from batchmeta.worker.runners.unqueued import UnqueuedRunner, batch_definition

Perform = Callable[[Job, Controls], Runner]


def run(request: Request, controls: Controls | None = None) -> Execution:
    """Run or resume a batch job, and return its execution however that ends."""
    repository = get_repository()
    if repository.transactions.depth():
        raise exceptions.InsideTransaction(
            f"{request.definition.name}.run() cannot commit its chunks inside atomic(). "
            "Use .enqueue(), or in a test batchmeta.testing.run()."
        )
    if request.options.concurrency_key and not conf.has_queue():
        raise exceptions.Unsupported(
            f"{request.definition.name} has a concurrency key, which only the queue can hold, "
            "and the queue needs history in the SQL database."
        )

    if (request.options.on_finish or request.options.webhook) and not conf.has_queue():
        raise exceptions.Unsupported(
            f"{request.definition.name} has a hook, which only the queue can run, "
            "and the queue needs history in the SQL database."
        )

    with LeaseRenewer() as leases:
        return drive(request, controls or Controls(), partial(_perform, leases))[0]


def finish(job: Job, controls: Controls) -> Job:
    """Run a queued job of any kind now, with its retries, or wait for the worker that has it.

    Return its last attempt. A migration waits for the job, so later ones have not added their
    columns yet.
    """
    claimed = None
    # While another job has its concurrency key, it waits its turn.
    with suppress(exceptions.ConcurrencyKeyActive, IntegrityError):
        claimed = dialect().transact(partial(_claim_if_unclaimed, job))
    with deferring_missing_columns(), LeaseRenewer() as leases:
        while (job := job.current()).status in LIVE:
            _work_through(job, claimed, controls, partial(_perform, leases))
            claimed = None
    return job


def _claim_if_unclaimed(job: Job) -> Job | None:
    if (job := lineages.lock_latest(job)).status not in UNCLAIMED:
        return None
    return claim_now(job, new_worker_id(), registry.runnable()[job.type])


def _perform(leases: LeaseRenewer, job: Job, controls: Controls) -> Runner:
    runner = leases.keep(job, controls=controls)
    runner.run()
    leases.release(runner)
    return runner


def dry_run(request: Request, controls: Controls | None = None) -> tuple[Execution, JobRepository]:
    """Do what a run would do now, then roll it back. History goes to the repository returned."""
    real, tenant = get_repository(), tenant_for(request)
    request = as_last_named(request, real, tenant)
    definition, values = batch_definition(request), request.arguments.values
    run_id = unfinished_run_id(definition, values, real, tenant)
    identity = identify(definition, values, tenant=tenant, run_id=run_id)
    memory = MemoryRepository(real.transactions, Store())
    key = find_instance(definition, identity)[1] if conf.has_queue() else stored_key(identity, real)
    memory.copy(real, history := real.history(definition.name, key))
    with memory.transactions.dry_run():
        runner = UnqueuedRunner(
            request, memory, controls, dry_run=True, key=key if history else None
        )
        runner.run()
    return runner.execution, memory


def drive(
    request: Request, controls: Controls, perform: Perform
) -> tuple[Execution, BaseException | None]:
    """Run a job's attempt to its end, and any of its partitions and children that no worker takes.

    Return its execution and the error that failed it, which may be one of theirs.
    """
    request = as_last_named(request, get_repository(), tenant := tenant_for(request))
    if not conf.has_queue():
        unqueued = UnqueuedRunner(request, get_repository(), controls)
        unqueued.run()
        return unqueued.execution, unqueued.error

    job = _take(request, tenant)
    claimed = job if job.status == JobStatus.RUNNING else None
    job, error = _work_through(job, claimed, controls, perform)
    if execution := job.execution_id and get_repository().execution(job.execution_id):
        return execution, error
    raise error or exceptions.JobCancelled(job.reason)


def _work_through(
    job: Job, claimed: Job | None, controls: Controls, perform: Perform
) -> tuple[Job, BaseException | None]:
    """Return an attempt once it has ended, with the error that failed it here."""
    error = inner_error = None
    jobs = InlineJobs(job, controls)
    while job.status in LIVE:
        if claimed:
            runner = perform(claimed, controls.for_attempt())
            if isinstance(runner.raised, KeyboardInterrupt | SystemExit):
                _stop(job)
                raise runner.raised
            if claimed.pk == job.pk:
                error = runner.error
            elif runner.outcome and runner.outcome.status == JobStatus.FAILED:
                inner_error = root_cause(runner.error, inner_error)
        elif not (jobs.upkeep() or jobs.pause()):
            break
        if controls.halted:
            _stop(job)
        job = Job.objects.get(pk=job.pk)
        claimed = jobs.claim_next() if job.status in LIVE else None

    if job.error_type.endswith(f".{exceptions.Deadlock.__name__}"):
        error = exceptions.Deadlock(job.reason.partition(": ")[2])
    return job, root_cause(error, inner_error)


def root_cause(error: BaseException | None, inner: BaseException | None) -> BaseException | None:
    """Return a partition's or a child's error, `inner`, if `error` only says that some failed."""
    summaries = exceptions.PartitionsFailed | exceptions.ChildJobsFailed
    return inner if inner and isinstance(getattr(error, "__cause__", None), summaries) else error


def _stop(job: Job) -> None:
    if Job.objects.live().filter(pk=job.pk).exists():
        with suppress(exceptions.IllegalTransition):
            cancel_lineage(job)


def _take(request: Request, tenant: str) -> Job:
    """Lease the job for a request: its instance's waiting or expired one, or else a new one."""
    definition, key = batch_definition(request), request.options.concurrency_key
    related = Q(type=definition.name) | Q(parent__type=definition.name)
    recovery.sweep(
        Job.objects.filter(related | Q(concurrency_key=key) if key else related), patience=5
    )
    run_id = unfinished_run_id(definition, request.arguments.values, get_repository(), tenant)
    try:
        return dialect().transact(partial(_claim_first, request, run_id))
    except IntegrityError:
        # Another job took the concurrency key at this moment. The second try names that job.
        return dialect().transact(partial(_claim_first, request, run_id))


def _claim_first(request: Request, run_id: int | None) -> Job:
    job = lineages.lock_latest(submit(request, run_id)[0])
    if job.status in lineages.RETRIABLE:
        job = lineages.start_again(job)
    which = f"with these parameters (job {job.job_id})"
    if job.status == JobStatus.COMPLETED:
        raise exceptions.JobAlreadyComplete(f"{job.type} is already complete {which}.")
    if job.status == JobStatus.WAITING and not any(j.leased().exists() for j in awaited_by(job.pk)):
        return job
    if job.status not in UNCLAIMED:
        raise exceptions.JobAlreadyRunning(
            f"{job.type} is already running {which}. If its worker is dead, try again once the "
            f"lease of {request.definition.lease_seconds:g} s has expired."
        )
    # The parameters that do not identify may have changed since it was queued.
    given = {name: getattr(request.arguments, name) for name in ("payload", "secrets", "defaulted")}
    return claim_now(job, new_worker_id(), request.definition.named(job.type), **given)
