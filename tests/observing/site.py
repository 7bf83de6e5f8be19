"""A site's own middleware, and where its worker processes send their events and spans."""

import json
import logging
import os
from contextlib import contextmanager
from contextvars import ContextVar

import sentry_sdk
from sentry_sdk.integrations.logging import LoggingIntegration
from sentry_sdk.transport import Transport

SENTRY = "batchmeta.contrib.sentry.Middleware"
TRACING = "batchmeta.contrib.opentelemetry.Middleware"
TENANT = f"{__name__}.Tenant"

tenant = ContextVar("tenant", default="")


class Tenant:
    def on_enqueue(self, labels):
        if tenant.get():
            labels["tenant"] = tenant.get()

    @contextmanager
    def around(self, job):
        token = tenant.set(job.labels["tenant"])
        try:
            yield
        finally:
            tenant.reset(token)


@contextmanager
def acting_as(name):
    token = tenant.set(name)
    yield
    tenant.reset(token)


def start_sentry(path):
    """Like Sentry's own transport, this one holds what it is given until it is flushed."""

    class Held(Transport):
        held = []

        def capture_envelope(self, envelope):
            self.held += [
                {"item": item.type, **json.loads(item.get_bytes())} for item in envelope.items
            ]

        def flush(self, timeout, callback=None):
            with path.open("a") as file:
                file.writelines(json.dumps(item) + "\n" for item in self.held)
            self.held.clear()

    options = {}
    if collects := os.environ.get("DATA_COLLECTION"):
        options = {"data_collection": json.loads(collects), "auto_enabling_integrations": True}
    sentry_sdk.init(
        dsn="http://key@127.0.0.1/1",
        transport=Held,
        # The default before version 3 of the SDK.
        integrations=[LoggingIntegration(event_level=logging.ERROR)],
        **{"auto_enabling_integrations": False} | options,
    )


def start_tracing(path):
    """Spans wait in a batch until they are flushed."""
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

    exporter = ConsoleSpanExporter(out=path.open("a"), formatter=lambda s: s.to_json(None) + "\n")
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=600_000))
    trace.set_tracer_provider(provider)


def read(path):
    """Leave out a last line that a worker is still writing."""
    *whole, _unfinished = (path.read_bytes() if path.exists() else b"").split(b"\n")
    return [json.loads(line) for line in whole]
