"""A batch job with no queue row: a dry run, or a run on a repository other than the ORM's."""

from batchmeta import exceptions
from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.execute import ExecutionOutcome, announce_end, execute
from batchmeta.engine.launch import launch, unfinished_run_id
from batchmeta.engine.session import Session
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.identity import identify
from batchmeta.repository.memory import MemoryRepository, Store
from batchmeta.repository.records import Execution
from batchmeta.utils import text


def run(
    request: Request,
    repository: JobRepository,
    controls: Controls | None = None,
    *,
    dry_run: bool = False,
) -> tuple[Execution, BaseException | None]:
    """Return the execution and its error. If the process dies, it waits for `recover`."""
    definition, values = batch_definition(request), request.arguments.values
    run_id = unfinished_run_id(definition, values, repository)
    execution = launch(definition, values, repository, run_id=run_id)
    with text.masking(request.arguments.secrets):
        try:
            controls = controls or Controls()
            session = Session(repository, execution, controls, values=values, dry_run=dry_run)
            verdict = execute(definition, session)
        except (exceptions.OwnershipLost, Exception) as error:
            verdict = ExecutionOutcome(BatchStatus.FAILED, error)
        except BaseException as interruption:
            ExecutionOutcome(BatchStatus.STOPPED, interruption).record(repository, execution.id)
            raise
        # A receiver of after_job gets no `run`, so it could not tell a rehearsal.
        if verdict.record(repository, execution.id) and not dry_run:
            announce_end(repository, execution.id)
    return repository.execution(execution.id) or execution, verdict.error


def rehearse(request: Request, controls: Controls | None = None) -> tuple[Execution, JobRepository]:
    """Do what a run would do now, then roll it back. History goes to the repository returned."""
    definition, values, real = batch_definition(request), request.arguments.values, get_repository()
    identity = identify(definition, values, run_id=unfinished_run_id(definition, values, real))
    memory = MemoryRepository(real.transactions, Store())
    memory.copy(real, real.history(definition.name, identity.key))
    with memory.transactions.rehearsal():
        return run(request, memory, controls, dry_run=True)[0], memory


def batch_definition(request: Request) -> BatchDefinition:
    if not isinstance(request.definition, BatchDefinition):
        name = request.definition.name
        raise exceptions.Unsupported(f"{name} is a plain job. Enqueue it for a worker instead.")
    return request.definition
