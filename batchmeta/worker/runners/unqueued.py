"""The runner of a batch job with no queue row: a dry run, or history outside the SQL database."""

from collections.abc import Callable
from functools import partial

from batchmeta import conf
from batchmeta.definitions.definition import BatchDefinition, PreviewDefinition, Request
from batchmeta.definitions.labels import TENANT
from batchmeta.definitions.statuses import JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.execute import announce_end
from batchmeta.engine.launch import launch, unfinished_run_id
from batchmeta.engine.session import Session
from batchmeta.exceptions import OwnershipLost, Unsupported
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job
from batchmeta.queue.fanout.results import StoredChildren
from batchmeta.queue.instances import values_in
from batchmeta.queue.labels import labels_for
from batchmeta.queue.wait_steps import StoredWaits
from batchmeta.repository import JobRepository
from batchmeta.worker.runners.base import T
from batchmeta.worker.runners.batch import EngineRunner


class UnqueuedRunner(EngineRunner):
    """Launches an execution when it is made, and stores only how that ends.

    Its `job` is never saved, so it has no lease, timeout or retry. If the process dies, the
    execution stays running until an operator recovers it.
    """

    definition: BatchDefinition

    def __init__(
        self,
        request: Request,
        repository: JobRepository,
        controls: Controls | None = None,
        *,
        dry_run: bool = False,
        key: str | None = None,
    ) -> None:
        definition, given = batch_definition(request), request.arguments
        job = Job(type=definition.name, payload=given.payload, secrets=given.secrets)
        job.labels = labels_for(request)
        job.tenant = tenant = job.labels.get(TENANT, "")
        vars(job)["job_id"] = None  # Logs must not name a job that nobody can look up.
        super().__init__(job, definition, controls=controls)
        run_id = unfinished_run_id(definition, given.values, repository, tenant)
        self.execution = launch(
            definition, given.values, repository, tenant=tenant, run_id=run_id, key=key
        )
        self._repository, self._values, self._dry_run = repository, given.values, dry_run

    def open_session(self) -> Session:
        session = Session(
            self._repository,
            self.execution,
            self.controls,
            self._values,
            dry_run=self._dry_run,
        )
        if conf.has_queue():
            session.read_children = StoredChildren
            session.waits = StoredWaits(self.job)
            session.values_in = partial(values_in, self.definition)
        return session

    def outcome_of(self, error: BaseException) -> AttemptOutcome:
        if reported := self._reported:
            return AttemptOutcome(JobStatus.FAILED, reported.error, execution=reported)
        failed = isinstance(error, Exception | OwnershipLost)
        return AttemptOutcome(JobStatus.FAILED if failed else JobStatus.CANCELLED, error)

    def record(self, outcome: AttemptOutcome, *, defer_completion: bool) -> None:
        repository, execution_id = self._repository, self.execution.id
        ended = outcome.for_execution().record(repository, execution_id)
        if self.raised and outcome.status == JobStatus.CANCELLED:
            raise self.raised  # Ctrl-C or sys.exit() goes on to the caller.
        # A receiver of after_job gets no `run`, so it could not tell that this is a dry run.
        if ended and not self._dry_run:
            announce_end(repository, execution_id, self.job)
        self.execution = repository.execution(execution_id) or self.execution

    def _within_timeout(self, work: Callable[[], T]) -> T:
        return work()


def batch_definition(request: Request) -> BatchDefinition:
    """Return a request's definition, or refuse a plain job."""
    if isinstance(request.definition, PreviewDefinition):
        raise Unsupported("A preview runs on a worker. Enqueue it, and read the job's result.")
    if not isinstance(request.definition, BatchDefinition):
        name = request.definition.name
        raise Unsupported(f"{name} is a plain job. Enqueue it for a worker instead.")
    return request.definition
