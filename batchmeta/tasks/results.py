"""A lineage as a `TaskResult`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from batchmeta.definitions import registry
from batchmeta.definitions.results import UnstoredResult
from batchmeta.definitions.statuses import FINISHED, LEASED, JobStatus
from batchmeta.exceptions import UnknownJob
from batchmeta.models import Job
from batchmeta.tasks import compat

STATUSES = {
    JobStatus.COMPLETED: "SUCCESSFUL",
    JobStatus.FAILED: "FAILED",
    JobStatus.CANCELLED: "FAILED",
    **dict.fromkeys(LEASED, "RUNNING"),
}


class TaskResult(compat.base.TaskResult):  # type: ignore[misc]
    """Django's `TaskResult`, for a task whose return value may have been too large to store."""

    __slots__ = ()

    @property
    def return_value(self) -> Any:
        """What the task returned. Raise `ResultNotStored` if that was not stored."""
        if isinstance(value := super().return_value, UnstoredResult):
            value.refuse()
        return value


def to_result(attempts: Sequence[Job], alias: str, task: Any = None) -> Any:
    """Return the `TaskResult` of a lineage, given its attempts in order."""
    first, latest = attempts[0], attempts[-1]
    started = [job for job in attempts if job.execution_time]
    result = TaskResult(
        task=task or _task(first, alias),
        id=str(first.root_job_id),
        status=compat.base.TaskResultStatus[STATUSES.get(JobStatus(latest.status), "READY")],
        enqueued_at=first.queued_at,
        started_at=started[0].execution_time if started else None,
        last_attempted_at=started[-1].execution_time if started else None,
        finished_at=latest.completion_time if latest.status in FINISHED else None,
        args=first.payload["args"],
        kwargs=first.payload["kwargs"],
        backend=alias,
        errors=[
            compat.base.TaskError(exception_class_path=job.error_type, traceback=job.error)
            for job in attempts
            if job.error_type
        ],
        worker_ids=[job.worker_id for job in started],
    )
    object.__setattr__(result, "_return_value", latest.result)
    return result


def _task(job: Job, alias: str) -> Any:
    """Rebuild the task without validating it: its queue or its function may be gone by now."""
    definition = registry.definitions.get(job.type)
    declared = getattr(definition and definition.function, "task", None)
    task = object.__new__(type(declared) if declared else compat.base.Task)
    stored = {
        "priority": job.priority,
        "queue_name": job.queue,
        "run_after": job.not_before,
        "backend": alias,
    }
    for field in dataclasses.fields(task):
        object.__setattr__(
            task, field.name, stored.get(field.name, getattr(declared, field.name, None))
        )
    if not declared:
        object.__setattr__(task, "func", _missing(job.type))
    return task


def _missing(path: str) -> Any:
    def missing(*args: Any, **kwargs: Any) -> None:
        raise UnknownJob(f"There is no task {path} any more.")

    missing.__module__, _, missing.__name__ = path.rpartition(".")
    missing.__qualname__ = missing.__name__
    return missing
