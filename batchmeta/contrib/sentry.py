"""Reports each failure of a job to Sentry, once and without the job's secrets."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from uuid import UUID

import sentry_sdk
from sentry_sdk.scope import add_global_event_processor
from sentry_sdk.utils import event_from_exception

from batchmeta import logs
from batchmeta.definitions import middleware
from batchmeta.exceptions import RetryLater, StepFailed
from batchmeta.utils import masked, text

if TYPE_CHECKING:
    from batchmeta.models import Job

__all__ = ["Middleware"]

REMEMBERED_JOBS = 1000
REMEMBERED_ERRORS = 20
# Sentry's own fields. A short secret that happened to occur in one would spoil the event.
NEVER_MASKED = ("event_id", "level", "platform", "type")


class Middleware:
    """Gives each job a Sentry scope of its own, and sends an event when it fails.

    Call `sentry_sdk.init()` in your settings as usual, and list this middleware first.
    """

    def __init__(self) -> None:
        self._reported: deque[UUID] = deque(maxlen=REMEMBERED_JOBS)

    @contextmanager
    def around(self, job: "Job") -> Iterator[None]:
        """Run the job in a scope of its own, and report its exception."""
        with _scope_of(job):
            try:
                yield
            except RetryLater:
                raise
            except BaseException as error:
                self._report(job, error)
                raise

    @contextmanager
    def _around_step(self, name: str) -> Iterator[None]:
        # Here, because the job's function may catch the failure and go on.
        try:
            yield
        except StepFailed as failure:
            _capture(StepFailed.unwrap(failure))
            raise

    def _after_failure(self, job: "Job", error: BaseException) -> None:
        # `around` cannot see a thread that is stuck past its timeout, or a worker that died.
        with text.masking(job.secrets), _scope_of(job):
            self._report(job, StepFailed.unwrap(error))

    def _before_exit(self) -> None:
        sentry_sdk.flush()

    def _report(self, job: "Job", error: BaseException) -> None:
        # A job with no row, such as a dry run, has no id.
        if not job.job_id or job.job_id not in self._reported:
            self._reported.append(job.job_id)
            _capture(error)


@contextmanager
def _scope_of(job: "Job") -> Iterator[None]:
    """Open a scope whose events name the job, and hold no secret and no exception twice."""
    seen: deque[BaseException] = deque(maxlen=REMEMBERED_ERRORS)

    def process(event: Any, hint: Any) -> Any:
        if error := hint.get("exc_info") and masked.original(hint["exc_info"][1]):
            if any(error is earlier for earlier in seen):
                return None
            seen.append(error)
        tags = {"execution": job.execution_id} | {k: v for k, v in logs.fields().items() if v}
        tags |= {"job": job.type, "job_id": job.job_id, "root_job_id": job.root_job_id}
        tags |= {"attempt": job.attempt_number, "queue": job.queue, "partition": job.partition}
        event.setdefault("tags", {}).update({k: str(v) for k, v in tags.items() if v})
        return _without_secrets(event) if text.secrets.get() else event

    with sentry_sdk.isolation_scope() as scope:
        scope.clear_breadcrumbs()
        scope.set_new_propagation_context()
        scope.set_transaction_name(job.type, source="task")
        scope.set_context("job", {"parameters": job.payload, "labels": job.labels})
        scope.add_event_processor(process)
        yield


def _capture(error: BaseException) -> None:
    event, hint = event_from_exception(error, mechanism={"type": "batchmeta", "handled": False})
    sentry_sdk.capture_event(event, hint=hint)


def _without_secrets(event: dict[str, Any]) -> dict[str, Any]:
    for part in ("exception", "threads"):
        for each in event.get(part, {}).get("values", ()):
            for frame in (each.get("stacktrace") or {}).get("frames", ()):
                # A variable may hold a secret that is encoded or cut short, which no mask finds.
                frame.pop("vars", None)
    return {key: part if key in NEVER_MASKED else masked.data(part) for key, part in event.items()}


@add_global_event_processor
def _drop_logged_failure(event: Any, hint: Any) -> Any:
    """Keep Sentry's logging integration from reporting the line that says that a job failed."""
    record = hint.get("log_record")
    if record and record.name == logs.logger.name and hasattr(record, "job_status"):
        ours = (getattr(method, "__self__", None) for method in middleware.methods("around"))
        if any(isinstance(instance, Middleware) for instance in ours):
            return None
    return event
