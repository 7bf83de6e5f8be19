"""Reports each failure of a job to Sentry, once and without the job's secrets."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any
from uuid import UUID

import sentry_sdk
from django.apps import apps
from sentry_sdk.scope import add_global_event_processor

from batchmeta import conf, logs
from batchmeta.definitions import middleware
from batchmeta.definitions.labels import TENANT, USER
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
        event.setdefault("contexts", {}).setdefault("job", _context(job))
        _drop_variables(event)
        return _masked(event) if text.secrets.get() else event

    with sentry_sdk.isolation_scope() as scope:
        scope.clear_breadcrumbs()
        scope.set_new_propagation_context()
        scope.set_transaction_name(job.type, source="task")
        scope.add_event_processor(process)
        yield


def _context(job: "Job") -> dict[str, Any]:
    """Return as much of a job's parameters and labels as the client's privacy options allow."""
    options: Any = sentry_sdk.get_client().options
    # `data_collection` has replaced these options. Where an SDK has both, it fills that in.
    pii, variables = options.get("send_default_pii"), options.get("include_local_variables")
    collects = options.get("data_collection") or {
        "queues": pii,
        "user_info": pii,
        "stack_frame_variables": variables,
    }
    allowed = {TENANT: True, USER: collects["user_info"]}
    labels = {k: v for k, v in job.labels.items() if allowed.get(k, collects["queues"])}
    context = {"labels": labels}
    # Parameters are variables of the job's function too. Its frame has those that a filter leaves.
    if collects["queues"] and collects["stack_frame_variables"] is True:
        context["parameters"] = deepcopy(job.payload)
    if scrubber := options.get("event_scrubber"):
        # It passes over contexts.
        scrubber.scrub_list(list(context.values()))
    return context


def _capture(error: BaseException) -> None:
    # Not `event_from_exception`, which in some versions ignores the client's options.
    with sentry_sdk.new_scope() as scope:
        scope.add_event_processor(_as_unhandled)
        scope.capture_exception(error)


def _as_unhandled(event: Any, hint: Any) -> Any:
    for each in event.get("exception", {}).get("values", ()):
        mechanism = each["mechanism"] = {**(each.get("mechanism") or {}), "handled": False}
        if mechanism.get("type") != "chained":
            mechanism["type"] = "batchmeta"
    return event


def _drop_variables(event: dict[str, Any]) -> None:
    """Drop the variables that neither a mask nor the site's filter on their names can check."""
    for part in ("exception", "threads"):
        for each in event.get(part, {}).get("values", ()):
            for frame in (each.get("stacktrace") or {}).get("frames", ()):
                # A secret may be encoded or cut short. Our frames hold parameters and whole chunks.
                if text.secrets.get() or (frame.get("module") or "").startswith("batchmeta."):
                    frame.pop("vars", None)


def _masked(event: dict[str, Any]) -> dict[str, Any]:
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


@add_global_event_processor
def _drop_own_query_data(event: Any, hint: Any) -> Any:
    """Our statements carry parameters, secrets and items, also those of a view that enqueues."""
    crumbs = event.get("breadcrumbs") or ()
    crumbs = crumbs.get("values", ()) if isinstance(crumbs, dict) else crumbs
    # Only sentry-sdk 2 puts a statement's parameters in its span.
    spans = event.get("spans") if isinstance(event.get("spans"), list) else ()
    for each in (*crumbs, *spans) if apps.models_ready else ():
        data, words = each.get("data") or {}, "message" if "message" in each else "description"
        if "db.params" in data and _own_tables().search(str(each.get(words))):
            del data["db.params"]
        # A MongoDB command has its values in its text.
        if _own_tables().match(collection := str(data.get("db.collection.name"))):
            each[words] = data["db.query.text"] = collection
    return event


@cache
def _own_tables() -> re.Pattern[str]:
    names = [model._meta.db_table for model in apps.get_app_config("batchmeta").get_models()]
    names.append(conf.table("file"))  # The bucket in GridFS.
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b", re.IGNORECASE)
