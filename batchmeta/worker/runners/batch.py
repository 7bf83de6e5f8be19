"""The runners of batch jobs and their partitions. Both have the engine run their steps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from batchmeta.definitions.definition import BatchDefinition, Request
from batchmeta.definitions.statuses import FINISHED, BatchStatus, JobStatus
from batchmeta.engine.execute import ExecutionOutcome, execute
from batchmeta.engine.launch import launch, run_id_of
from batchmeta.engine.session import Session
from batchmeta.exceptions import OwnershipLost, Stopped
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job, clock
from batchmeta.queue.claims import link, lock_claim
from batchmeta.queue.confirmations import missing_in_preview
from batchmeta.queue.fanout import child_jobs
from batchmeta.queue.fanout.results import StoredChildren
from batchmeta.queue.instances import values_in
from batchmeta.queue.labels import untrusted_texts
from batchmeta.queue.wait_steps import StoredWaits
from batchmeta.repository import JobRepository, get_repository
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.utils.chosen_paths import distrusting
from batchmeta.worker.runners.base import Runner


class EngineRunner(Runner):
    """Runs a function that has steps. A subclass says which execution they belong to."""

    _reported: ExecutionOutcome | None = None
    _suspended_because = ""

    def open_session(self) -> Session:
        """Start or join an execution, and return the state that its steps share."""
        raise NotImplementedError

    def execute(self, session: Session) -> ExecutionOutcome:
        """Have the engine call the function."""
        with distrusting(untrusted_texts(self.job)):
            return execute(self.definition, session)

    def perform(self) -> AttemptOutcome:
        session = self.open_session()
        self._reported = self._within_timeout(partial(self.execute, session))
        if self._reported.status != BatchStatus.COMPLETED:
            raise self._reported.error or Stopped
        return AttemptOutcome(
            JobStatus.COMPLETED, result=self._reported.result, execution=self._reported
        )

    def outcome_of(self, error: BaseException) -> AttemptOutcome:
        outcome = super().outcome_of(error)
        if self._suspended_because and outcome.status == JobStatus.CANCELLED:
            outcome = AttemptOutcome.interrupted(self._suspended_because)
        if self._reported and not outcome.lease_lost:
            return replace(outcome, execution=replace(self._reported, error=outcome.error))
        return outcome

    def suspend(self) -> None:
        if self._is_restartable:
            self._suspended_because = "Its worker is stopping, or has to run another job alone."
            self.controls.halt()

    def suspend_after_next_checkpoint(self) -> None:
        if self._is_restartable and not self._suspended_because:
            self._suspended_because = "Its time on this worker was up. It resumes from there."
            self.controls.halt_after_checkpoint()

    @property
    def _is_restartable(self) -> bool:
        return getattr(self.definition, "restartable", True)

    def _arguments(self) -> dict[str, Any]:
        """Return what both `launch` and `Session` take."""
        return {
            "values": self.definition.signature.restore(self.job.parameters, self.job.defaulted),
            "repository": get_repository(self._transactions()),
            "scheduled_for": clock.in_utc(self.job.scheduled_for),
        }


class BatchRunner(EngineRunner):
    """Launches a batch job's execution, or goes on with it once its wait has ended."""

    definition: BatchDefinition

    def open_session(self) -> Session:
        job, arguments, history = self.job, self._arguments(), None
        if job.execution_id is None:
            instance: dict[str, Any] = {"run_id": job.run_id, "key": job.instance_key}
            instance |= {"tenant": job.tenant, "schedule": job.schedule}
            execution = launch(self.definition, link=self._link, **instance, **arguments)
            job.execution_id = execution.id
        else:
            execution, history = _join(arguments["repository"], job.execution_id)
        return Session(
            execution=execution,
            executions=history,
            controls=self.controls,
            dispatcher=QueueDispatcher(job, execution.instance.id),
            read_children=StoredChildren,
            waits=StoredWaits(job),
            values_in=partial(values_in, self.definition),
            accepts_changes=job.accepts_changes,
            follows=job.follows or (),
            missing_in_preview=partial(missing_in_preview, job),
            **arguments,
        )

    def _link(self, execution: Execution) -> None:
        instance = {"run_id": run_id_of(execution), "instance_key": execution.instance.key}
        if not link(self.job, execution=execution.id, **instance):
            raise Stopped if Job.objects.owned_by(self.job).exists() else OwnershipLost


class PartitionRunner(EngineRunner):
    """Runs one partition's steps, inside its parent's execution."""

    def open_session(self) -> Session:
        job, arguments = self.job, self._arguments()
        assert job.parent_id
        parent = Job.objects.get(pk=job.parent_id)
        execution, history = _join(arguments["repository"], parent.execution_id, job.partition)
        return Session(
            execution=execution,
            executions=history,
            controls=self.controls,
            partition=job.partition,
            retries=job.failures,
            # The parent's execution outlives this job's claim, so check the claim as well.
            guard=partial(lock_claim, job),
            **arguments,
        )


@dataclass(frozen=True)
class QueueDispatcher:
    """The engine's `Dispatcher`: queues child jobs, and says what became of partitions."""

    parent: Job
    instance_id: int

    def completed(self) -> set[str]:
        ours = Job.objects.partitions().filter(parent__execution__job_instance=self.instance_id)
        return set(ours.filter(status=JobStatus.COMPLETED).values_list("partition", flat=True))

    def reasons(self) -> dict[str, str]:
        ended = Job.objects.partitions().filter(parent=self.parent.pk, status__in=FINISHED)
        return {job.partition: job.reason for job in ended.exclude(error="").order_by("pk")}

    def queue_children(
        self, step: StepRecord, requests: Iterable[Request], max_parallel: int | None
    ) -> int:
        return child_jobs.queue(self.parent, step, requests, max_parallel)

    def resume_children(self, fan_out_id: int, max_parallel: int | None, *, retry: bool) -> bool:
        return child_jobs.resume(self.parent, fan_out_id, max_parallel, retry=retry)


def _join(
    repository: JobRepository, execution_id: int | None, partition: str | None = None
) -> tuple[Execution, list[Execution]]:
    """Return a running execution, and the history of its instance."""
    history = [] if execution_id is None else repository.history_for(execution_id, partition)
    for execution in history:
        if execution.id == execution_id and execution.is_running:
            return execution, history
    raise OwnershipLost
