"""`.run()`: a batch job in the calling thread, under a lease like any other."""

from contextlib import ExitStack
from functools import partial

from django.db import IntegrityError, connections, transaction
from django.db.models import Q

from batchmeta import conf, exceptions, text
from batchmeta.databases import dialect
from batchmeta.databases.transactions import Transactions, configured
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.engine.controls import Controls
from batchmeta.engine.execute import Verdict, announce_end, execute
from batchmeta.engine.launch import launch, unfinished_run_id
from batchmeta.models import Job
from batchmeta.queue import lineages
from batchmeta.queue.claims import claim_now
from batchmeta.queue.enqueue import submit
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.identity import identify
from batchmeta.repository.memory import MemoryRepository, Store
from batchmeta.repository.records import Execution
from batchmeta.statuses import UNCLAIMED, BatchStatus, JobStatus
from batchmeta.worker import recovery
from batchmeta.worker.attempt import Attempt
from batchmeta.worker.keeper import Keeper, new_worker_id


def run(request: Request, controls: Controls | None = None) -> Execution:
    if Transactions().depth():
        raise exceptions.InsideTransaction(
            f"{request.definition.name}.run() cannot commit its chunks inside atomic(). "
            "Use .enqueue(), or in a test batchmeta.testing.run()."
        )
    if not conf.has_queue():
        return run_unleased(request, get_repository(), controls)[0]
    with Keeper() as keeper:
        attempt = keeper.keep(take(request), controls=controls)
        attempt.run()
    return execution_of(attempt)


def take(request: Request) -> Job:
    """Lease the job for a request: its instance's waiting or expired one, or else a new one."""
    definition, key = _batch(request), request.options.concurrency_key
    related = Q(type=definition.name) | Q(concurrency_key=key) if key else Q(type=definition.name)
    recovery.sweep(Job.objects.filter(related), patience=5)
    run_id = unfinished_run_id(definition, request.arguments.values, get_repository())
    try:
        return dialect().transact(partial(_take, request, run_id))
    except IntegrityError:
        # Another job took the concurrency key at this moment. Now it can be named.
        return dialect().transact(partial(_take, request, run_id))


def _take(request: Request, run_id: int | None) -> Job:
    job = lineages.lock_latest(submit(request, run_id)[0])
    if job.status in lineages.RETRIABLE:
        job = lineages.start_again(job)
    which = f"with these parameters (job {job.job_id})"
    if job.status == JobStatus.COMPLETED:
        raise exceptions.JobAlreadyComplete(f"{job.type} is already complete {which}.")
    if job.status not in UNCLAIMED:
        raise exceptions.JobAlreadyRunning(
            f"{job.type} is already running {which}. If its worker is dead, try again once the "
            f"lease of {request.definition.lease_seconds:g} s has expired."
        )
    # The parameters that do not identify may have changed since it was queued.
    arguments = {"payload": request.arguments.payload, "secrets": request.arguments.secrets}
    return claim_now(job, new_worker_id(), request.definition, **arguments)


def execution_of(attempt: Attempt) -> Execution:
    """Return what an attempt ran, or raise what kept it from starting."""
    execution_id, error = attempt.job.execution_id, attempt.raised
    if isinstance(error, KeyboardInterrupt | SystemExit):
        raise error
    if execution := execution_id and get_repository().execution(execution_id):
        return execution
    raise attempt.error or exceptions.NotFound("The execution was deleted while it ran.")


def rehearse(request: Request, controls: Controls | None = None) -> tuple[Execution, JobRepository]:
    """Do what `run` would do now, then roll it back. History goes to the repository returned."""
    definition, values, real = _batch(request), request.arguments.values, get_repository()
    run_id = unfinished_run_id(definition, values, real)
    memory = MemoryRepository(store=Store())
    memory.copy(
        real, real.history(definition.name, identify(definition, values, run_id=run_id).key)
    )
    with ExitStack() as stack:
        for alias in configured(connections):
            stack.enter_context(transaction.atomic(alias))
            stack.callback(transaction.set_rollback, True, alias)
        return run_unleased(request, memory, controls, dry_run=True)[0], memory


def run_unleased(
    request: Request,
    repository: JobRepository,
    controls: Controls | None = None,
    *,
    dry_run: bool = False,
) -> tuple[Execution, Verdict]:
    """Run with no queue row. If the process dies, its execution waits for `recover`."""
    definition, values = _batch(request), request.arguments.values
    run_id = unfinished_run_id(definition, values, repository)
    execution = launch(definition, values, repository, run_id=run_id)
    with text.masking(request.arguments.secrets):
        try:
            verdict = execute(
                definition, values, execution, repository, controls or Controls(), dry_run=dry_run
            )
        except exceptions.OwnershipLost as lost:
            verdict = Verdict(BatchStatus.FAILED, lost)
        except BaseException as interruption:
            Verdict(BatchStatus.STOPPED, interruption).record(repository, execution.id)
            raise
        # A receiver of after_job gets no `run`, so it could not tell a rehearsal.
        if verdict.record(repository, execution.id) and not dry_run:
            announce_end(repository, execution.id)
    return repository.execution(execution.id) or execution, verdict


def _batch(request: Request) -> BatchDefinition:
    if not isinstance(request.definition, BatchDefinition):
        name = request.definition.name
        raise exceptions.Unsupported(f"{name} is a plain job. Enqueue it for a worker instead.")
    return request.definition
