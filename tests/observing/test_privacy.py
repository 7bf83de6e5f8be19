"""Events and spans hold no more than the site's own client would send."""

import json

import pytest
import sentry_sdk
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from sentry_sdk.consts import DEFAULT_OPTIONS
from sentry_sdk.transport import Transport

from batchmeta import batch_job, operations, testing
from tests.observing import site

pytestmark = [pytest.mark.django_db, pytest.mark.once]

# Not spelled out near the job, since an event quotes lines of source.
PRIVATE = {"address": "ada@example.com", "password": "hunter2"}
LOCAL, ITEM, LABEL, USER = "a local value", "an item", "a label", "4242"


def fail(use, middleware):
    class User:
        pk = USER

    @batch_job
    def send(run, address: str, password: str):
        def write(_):
            del _  # Or this frame would show the item.
            local = LOCAL  # noqa: F841
            raise ValueError("It is down.")

        run.chunks("send", reader=[ITEM], writer=write)

    use(middleware)
    labels = {"tenant": "acme", "about": LABEL}
    operations.enqueue(operations.request("send", PRIVATE, {"labels": labels}, user=User))
    testing.drain(raise_errors=False)


@pytest.fixture
def event_with(use):
    def run(**options):
        if not options.keys() <= DEFAULT_OPTIONS.keys():
            pytest.skip(f"sentry-sdk {sentry_sdk.VERSION} lacks this option.")
        events = []

        class Kept(Transport):
            def capture_envelope(self, envelope):
                events.extend(filter(None, [envelope.get_event()]))

        own = {"transport": Kept, "default_integrations": False}
        with sentry_sdk.isolation_scope() as scope:
            scope.set_client(sentry_sdk.Client("http://key@127.0.0.1/1", **own, **options))
            fail(use, site.SENTRY)
        [event] = events
        mechanism = event["exception"]["values"][-1]["mechanism"]
        assert (mechanism["type"], mechanism["handled"]) == ("batchmeta", False)
        assert event["contexts"]["job"]["labels"]["tenant"] == "acme"
        return event

    return run


def shown(sent):
    values = PRIVATE | {"local": LOCAL, "item": ITEM, "label": LABEL, "user": f'"{USER}"'}
    return {name for name, value in values.items() if value in json.dumps(sent)}


ALL = {"address", "password", "local", "label", "user"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"send_default_pii": True}, ALL - {"password"}),
        ({"send_default_pii": False}, {"local"}),
        ({"include_local_variables": False}, set()),
        ({"include_local_variables": False, "send_default_pii": True}, {"label", "user"}),
        ({"data_collection": {"queues": True}}, ALL),
        ({"data_collection": {"queues": False}}, {"local", "user"}),
        ({"data_collection": {"user_info": False}}, ALL - {"user"}),
        ({"data_collection": {"stack_frame_variables": False}}, {"label", "user"}),
        (
            {"data_collection": {"stack_frame_variables": {"terms": ["address"]}}},
            {"local", "label", "user"},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:The send_default_pii option is deprecated")
def test_an_event_has_what_the_client_allows(event_with, options, expected):
    assert shown(event_with(**options)) == expected


@pytest.mark.parametrize(
    "options", [{"include_source_context": False}, {"data_collection": {"frame_context_lines": 0}}]
)
def test_source_lines_can_be_left_out(event_with, options):
    assert "context_line" not in json.dumps(event_with(**options))


def test_a_span_has_no_parameter_label_or_variable(use, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    fail(use, site.TRACING)
    spans = [json.loads(span.to_json()) for span in exporter.get_finished_spans()]
    assert "It is down." in json.dumps(spans)
    assert shown(spans) == set()
