import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batchmeta import testing
from batchmeta.models import JobExecution, JobExecutionContext, StepExecution, StepExecutionContext
from batchmeta.reports import job_pages
from tests.api.conftest import ok, problem
from tests.support.queue import expire


@pytest.fixture
def failed(db, tally):
    row = tally.enqueue(label="a", fail=1)
    testing.drain(raise_errors=False)
    return row.current()


def test_an_execution_shows_all_that_happened(api, failed):
    body = ok(api.get(f"executions/{failed.execution_id}/"))
    assert (body["name"], body["status"], body["job_id"]) == ("tally", "FAILED", str(failed.job_id))
    assert {p["name"]: (p["value"], p["identifying"]) for p in body["parameters"]} == {
        "fail": ("1", False),
        "label": ("a", True),
    }
    assert "the share is gone" in body["exit_message"]
    assert body.pop("context") == {"label": "a"}
    [step] = body.pop("steps")
    assert [step[f"{kind}_count"] for kind in ("read", "write", "skip")] == [4, 3, 1]
    assert body["counters"].items() <= step.items()
    assert api.pages("executions/") == [[body]]
    assert api.pages("steps/") == [[ok(api.get(f"steps/{step['id']}/"))]] == [[step]]
    [[skip]] = api.pages(f"steps/{step['id']}/skips/")
    assert (skip["phase"], skip["item"], skip["error"]) == ("process", 1, "ValueError: odd one out")


def test_a_restart_goes_on_and_outcomes_span_both_executions(api, failed):
    url = f"jobs/{ok(api.post(f'executions/{failed.execution_id}/restart/'))['job_id']}/"
    testing.drain()
    second = ok(api.get(url))["latest"]["execution_id"]
    assert ok(api.get(f"executions/{second}/"))["counters"]["read_count"] == 2
    [[count, note]] = api.pages(f"executions/{second}/outcomes/")
    assert (count["read_count"], count["skip_count"], note["context"]) == (6, 1, {"noted": True})

    [[instance]] = api.pages("instances/")
    assert (instance["last_execution_id"], instance["status"]) == (second, "COMPLETED")
    assert [parameter["name"] for parameter in instance["parameters"]] == ["label"]
    assert ok(api.get(f"instances/{instance['id']}/")) == instance
    problem(api.post(f"executions/{second}/restart/"), 409, "job_already_complete")


def test_abandoning_closes_the_instance(api, failed):
    url = f"executions/{failed.execution_id}/"
    problem(api.post(f"{url}stop/"), 409, "illegal_transition")
    assert ok(api.post(f"{url}abandon/"))["status"] == "ABANDONED"
    problem(api.post(f"{url}restart/"), 409, "job_abandoned")


def test_stopping(api, running):
    assert ok(api.post(f"executions/{running.execution_id}/stop/"))["status"] == "STOPPING"
    assert running.current().status == "CANCEL_REQUESTED"


@pytest.mark.parametrize("force", [False, True])
def test_recovery_takes_an_expired_lease_or_force(api, running, force):
    url = f"executions/{running.execution_id}/recover/"
    for nothing in ("", "null", "{}"):
        problem(api.post(url, nothing), 409, "illegal_transition")
    assert list(problem(api.post(url, {"force": "perhaps"}), 400, "invalid")) == ["force"]
    if not force:
        expire(running)
    assert ok(api.post(url, {"force": force}))["status"] == "FAILED"
    assert running.current().status == "RETRY_PENDING"


def test_history_that_another_program_wrote_can_be_read(api, failed):
    JobExecutionContext.objects.update(short_context="rO0ABXNy")
    StepExecutionContext.objects.all().delete()
    JobExecution.objects.update(status=None, exit_code=None, start_time=None)
    StepExecution.objects.update(read_count=None, exit_message=None)
    url = f"executions/{failed.execution_id}/"
    failed.delete()
    body = ok(api.get(url))
    assert (body["context"], body["status"], body["job_id"]) == ("rO0ABXNy", "UNKNOWN", None)
    assert (body["steps"][0]["context"], body["counters"]["read_count"]) == ({}, 0)
    assert api.each("status", "instances/") == api.each("status", "executions/") == ["UNKNOWN"]
    assert api.each("name", f"{url}outcomes/") == ["count"]


def test_filters(api, failed, tally, monkeypatch):
    monkeypatch.setattr(job_pages, "WINDOW", 1)
    api.post(f"jobs/{failed.job_id}/retry/")
    tally.enqueue(label="b", fail=1)
    testing.drain(raise_errors=False)
    third, second, first = api.pages("executions/")[0]
    b, a = api.pages("instances/")[0]

    def rows(route, **query):
        return [row for page in api.pages(route, page_size=1, **query) for row in page]

    assert rows("instances/", name="tally") == [b, a]
    assert rows("instances/", key=a["key"]) == rows("instances/", parameter="label:a") == [a]
    assert rows("instances/", status="FAILED") == [b]
    assert rows("executions/", status="FAILED") == [third, first]
    assert rows("executions/", instance_id=a["id"]) == [second, first]
    assert rows("executions/", parameter=["fail:1", "label:b"]) == [third]
    assert rows("executions/", created_after=second["create_time"]) == [third, second]
    assert rows("executions/", created_before=second["create_time"]) == [first]
    assert rows("executions/", ended_after=third["end_time"]) == [third]
    assert rows("executions/", ended_before=second["end_time"]) == [first]
    assert rows("instances/", name="other") == rows("executions/", name="other") == []
    assert api.each("name", "steps/", execution_id=second["id"]) == ["note", "count"]
    counts = api.each("status", "steps/", instance_id=a["id"], name="count")
    assert counts == ["COMPLETED", "FAILED"]
    late = api.each("execution_id", "steps/", status="FAILED", created_after=first["end_time"])
    assert late == [third["id"]]
    assert api.each("status", "steps/", name="count") == ["FAILED", "COMPLETED", "FAILED"]
    assert list(problem(api.get("steps/", instance_id=2**63), 400, "invalid")) == ["instance_id"]


def test_no_list_asks_once_for_each_row(api, failed, tally):
    def queries():
        routes = ("jobs/", "instances/", "executions/", "steps/", "queues/", "metrics/")
        with CaptureQueriesContext(connection) as captured:
            assert {api.get(route).status_code for route in routes} == {200}
        return len(captured)

    few = queries()
    for label in "bcde":
        tally.using(queue=label).enqueue(label=label)
    testing.drain(queues=["b", "c", "d"])
    assert queries() == few
