import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from batchmeta import testing
from tests.observing import site
from tests.support.processes import wait_until
from tests.support.queue import claim, run

pytestmark = [pytest.mark.django_db, pytest.mark.once]


@pytest.fixture
def spans(use, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # `set_tracer_provider` works only once in a process.
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    use(site.TRACING)
    return exporter.get_finished_spans


def request():
    return trace.get_tracer("shop").start_as_current_span("POST /orders")


def test_one_trace_runs_from_the_request_through_a_worker(jobs, spans, worker, tmp_path):
    with request() as root:
        jobs.flaky.enqueue()
        jobs.fan_out.enqueue()
    environment = {"SPANS": str(tmp_path / "spans")}
    assert worker("--burst", env=environment, processes=1, MIDDLEWARE=[site.TRACING]).finish() == 0

    exported, ids = site.read(tmp_path / "spans"), root.get_span_context()
    assert {span["context"]["trace_id"] for span in exported} == {f"0x{ids.trace_id:032x}"}
    names = {span["context"]["span_id"]: span["name"] for span in exported}
    names[f"0x{ids.span_id:016x}"] = "request"
    tree = [(names[s["parent_id"]], s["name"], s["status"]["status_code"]) for s in exported]
    assert sorted(tree) == [
        *[("fan_out", "shares", "UNSET")] * 2,
        ("fan_out", "sum", "UNSET"),
        *[("request", "fan_out", "UNSET")] * 2,
        ("request", "flaky", "ERROR"),
        ("request", "flaky", "UNSET"),
        *[("request", "share", "UNSET")] * 2,
        ("share", "shares:0", "UNSET"),
        ("share", "shares:1", "UNSET"),
    ]


def test_a_failed_step_and_its_attempt_have_the_error(jobs, spans):
    queued = jobs.two_steps.enqueue(fail=True)
    testing.drain(raise_errors=False)
    enqueue, first, second, attempt = spans()
    assert (attempt.parent.span_id, first.status.is_ok) == (enqueue.context.span_id, True)
    assert second.status.description == attempt.status.description == "ValueError: no stock"
    assert attempt.attributes["messaging.message.id"] == str(queued.job_id)
    assert attempt.attributes["batchmeta.execution_id"] == queued.current().execution_id


def test_errors_are_masked(jobs, spans):
    token = "hunter" + "2"
    jobs.leaky.enqueue(token=token)
    testing.drain(raise_errors=False)
    attempt = spans()[-1]
    [event] = attempt.events
    assert event.attributes["exception.message"] == "cannot use **********"
    assert "refused **********" in event.attributes["exception.stacktrace"]
    assert token not in attempt.to_json()


def test_a_postponement_is_no_error_and_a_bad_parent_starts_a_trace(jobs, spans):
    jobs.postponed.using(labels={"traceparent": "nonsense"}).enqueue()
    assert run(claim()[0]).status == "INTERRUPTED"
    [attempt] = spans()
    assert (attempt.parent, attempt.status.is_ok) == (None, True)


def test_a_stuck_job_s_span_is_sent_before_its_process_exits(jobs, worker, tmp_path):
    jobs.stuck.enqueue()
    worker(env={"SPANS": str(tmp_path / "spans")}, processes=1, MIDDLEWARE=[site.TRACING])
    [span] = wait_until(lambda: site.read(tmp_path / "spans"))
    assert span["status"]["description"].startswith("JobTimeout")


def test_without_a_provider_no_label_is_added(jobs, use):
    use(site.TRACING)
    assert jobs.two_steps.enqueue().labels == {}
    assert [each.status for each in testing.drain()] == ["COMPLETED"]
