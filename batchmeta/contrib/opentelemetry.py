"""Continues the trace of the code that enqueued a job, through its attempts and their steps."""

import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any
from uuid import UUID

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from batchmeta.definitions import labels as label_limits
from batchmeta.exceptions import RetryLater, StepFailed, TimedOut, Unwind
from batchmeta.utils import text
from batchmeta.utils.version import __version__

if TYPE_CHECKING:
    from batchmeta.models import Job

__all__ = ["Middleware"]

PARENT = "traceparent"
FLUSH_MILLISECONDS = 2000
TRACEBACK_LENGTH = 20_000

# Not the site's own propagators: their headers, and any baggage, would not fit in labels.
_propagator = TraceContextTextMapPropagator()


class Middleware:
    """Gives each attempt and each step a span, in the trace of the code that enqueued the job.

    The trace travels in the label `traceparent`. Set up the global tracer provider as usual.
    """

    def __init__(self) -> None:
        self._running: dict[UUID, Span] = {}

    _labels_each_job = True

    def on_enqueue(self, labels: dict[str, str]) -> None:
        """Note the current span in the labels, unless they name one already."""
        if PARENT in labels:
            return
        span = trace.get_current_span()
        if not span.get_span_context().is_valid:
            # Without a common parent, each attempt and partition would start a trace of its own.
            span = _tracer().start_span("enqueue", kind=SpanKind.PRODUCER)
            span.end()
        headers: dict[str, str] = {}
        _propagator.inject(headers, trace.set_span_in_context(span))
        labels |= {k: v for k, v in headers.items() if len(v) <= label_limits.VALUE_LENGTH}

    @contextmanager
    def around(self, job: "Job") -> Iterator[None]:
        """Run the job in a span."""
        parent = _propagator.extract(job.labels, Context())
        with _span(job.type, context=parent, kind=SpanKind.CONSUMER) as span:
            span.set_attributes(_attributes(job))
            self._running[job.job_id] = span
            try:
                yield
            finally:
                self._running.pop(job.job_id, None)
                if job.execution_id and span.is_recording():
                    span.set_attribute("batchmeta.execution_id", job.execution_id)

    def _around_step(self, name: str) -> AbstractContextManager[Span]:
        return _span(name, attributes={"batchmeta.step": name})

    def _after_failure(self, job: "Job", error: BaseException) -> None:
        # A thread that is stuck past its timeout may never leave `around`.
        if span := self._running.pop(job.job_id, None):
            _record(span, error)
            span.end()

    def _before_exit(self) -> None:
        if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
            flush(FLUSH_MILLISECONDS)


def _tracer() -> trace.Tracer:
    return trace.get_tracer("batchmeta", __version__)


@contextmanager
def _span(name: str, **options: Any) -> Iterator[Span]:
    """Open a span that records a failure. The library's own way would not mask the error."""
    span = _tracer().start_span(name, **options)
    try:
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield span
    except BaseException as error:
        failed = isinstance(error, TimedOut) or not isinstance(error, RetryLater | Unwind)
        if failed and span.is_recording():
            _record(span, StepFailed.unwrap(error))
        raise
    finally:
        if span.is_recording():
            span.end()


def _record(span: Span, error: BaseException) -> None:
    kind, summary = type(error), text.summarise(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    stack = "".join(traceback.format_exception(error))
    details = {
        "exception.type": name,
        "exception.message": summary.partition(": ")[2],
        "exception.stacktrace": text.clean(stack, TRACEBACK_LENGTH),
    }
    span.add_event("exception", details)
    span.set_attribute("error.type", name)
    span.set_status(StatusCode.ERROR, summary)


def _attributes(job: "Job") -> dict[str, str | int]:
    attributes: dict[str, str | int] = {
        "messaging.system": "batchmeta",
        "messaging.operation.type": "process",
        "messaging.destination.name": job.queue,
        "messaging.message.id": str(job.job_id or ""),
        "batchmeta.job": job.type,
        "batchmeta.root_job_id": str(job.root_job_id or ""),
        "batchmeta.attempt": job.attempt_number,
        "batchmeta.partition": job.partition,
    }
    return {name: value for name, value in attributes.items() if value}
