import base64
import json
from importlib import import_module

import pytest
import sentry_sdk

from batchmeta import conf, testing
from batchmeta.models import Job
from tests.observing import site
from tests.support.processes import wait_until
from tests.support.queue import finished
from tests.testapp import tasks

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def events_in(path):
    return [item for item in site.read(path) if item["item"] == "event"]


def raised(event):
    last = event["exception"]["values"][-1]
    return last["type"], last["stacktrace"]["frames"][-1]["function"]


@pytest.fixture
def events(worker, tmp_path):
    """Run what is queued in a worker, since the SDK patches its process for good."""

    def run(*arguments, **options):
        environment = {"EVENTS": str(tmp_path / "events")}
        process = worker(*arguments, env=environment, MIDDLEWARE=[site.SENTRY], **options)
        return process, lambda: events_in(tmp_path / "events")

    return run


def test_each_failure_is_one_event_with_its_own_job_and_no_secret(jobs, events, tmp_path):
    token = "hunter" + "2"
    jobs.tagging.enqueue_many([{"name": "first"}, {"name": "second"}])
    jobs.flaky.using(labels={"tenant": "acme"}).enqueue()
    jobs.leaky.enqueue_many([{"token": token}, {"token": token, "log_first": True}])
    jobs.two_steps.enqueue_many([{"fail": True}, {"fail": True, "catch": True}])
    jobs.spinning.enqueue()
    tasks.divide.enqueue(1, 0)
    jobs.postponed.enqueue()
    jobs.fan_out.enqueue()
    process, sent = events("--burst", "--threads=1", processes=1)
    assert process.finish() == 0

    by_job = {event["tags"]["job_id"]: event for event in sent()}
    failed = Job.objects.filter(status="FAILED") | Job.objects.filter(payload__catch=True)
    failed = list(failed.order_by("pk"))
    assert len(sent()) == len(by_job) == len(failed) == 9
    ordered = [by_job[str(each.job_id)] for each in failed]
    assert [raised(event) for event in ordered] == [
        *(("ValueError", name) for name in ("tagging", "tagging", "flaky", "leaky", "leaky")),
        *[("ValueError", "second")] * 2,
        ("JobTimeout", "spinning"),
        ("ZeroDivisionError", "divide"),
    ]
    for each, event in zip(failed, ordered, strict=True):
        assert (event["tags"]["job"], event["transaction"]) == (each.type, each.type)
        assert event["tags"]["root_job_id"] == str(each.root_job_id)

    first, second, flaky, leaky, _, step = ordered[:6]
    assert ("first" in first["tags"], "first" in second["tags"]) == (True, False)
    crumbs = [crumb["message"] for crumb in second["breadcrumbs"]["values"]]
    assert crumbs == ["Tagged second"]
    assert flaky["contexts"]["job"]["labels"] == {"tenant": "acme"}
    assert (step["tags"]["step"], step["tags"]["execution"]) == (
        "second",
        str(failed[5].execution_id),
    )
    assert [value["type"] for value in leaky["exception"]["values"]] == [
        "PermissionError",
        "ValueError",
    ]
    assert "GET /?key=**********" in json.dumps(leaky["breadcrumbs"])
    everything = (tmp_path / "events").read_text()
    assert token not in everything
    assert base64.b64encode(token.encode()).decode() not in everything


def test_a_stuck_job_is_reported_before_its_process_exits(jobs, events):
    queued = jobs.stuck.enqueue()
    _, sent = events(processes=1)
    [event] = wait_until(sent)
    assert raised(event) == ("JobTimeout", "stuck")
    assert event["tags"]["job_id"] == str(finished(queued).job_id)


def test_a_job_that_keeps_killing_its_worker_is_one_event(events):
    result = tasks.dies_once.enqueue()
    process, sent = events("--burst", processes=1, MAX_RECOVERIES=0)
    process.finish()
    death, event = sent()
    assert "was killed by signal 9" in death["logentry"]["params"]
    assert event["exception"]["values"][-1]["type"] == "LeaseLost"
    assert event["tags"]["job_id"] == result.id


def test_without_a_client_jobs_run_as_usual(jobs, use):
    assert not sentry_sdk.get_client().is_active()
    use(site.SENTRY)
    jobs.flaky.enqueue()
    assert [each.status for each in testing.drain()] == ["FAILED", "COMPLETED"]


@pytest.mark.skipif(sentry_sdk.VERSION < "3", reason="It has no data_collection.")
def test_the_parameters_of_our_own_statements_are_not_sent(jobs, worker, tmp_path):
    jobs.invite.enqueue(address="ada@example.com")
    collects = json.dumps({"queues": False, "stack_frame_variables": False})
    environment = {"EVENTS": str(path := tmp_path / "events"), "DATA_COLLECTION": collects}
    assert worker("--burst", env=environment, MIDDLEWARE=[site.SENTRY]).finish() == 0
    [event] = events_in(path)
    sent = [crumb.get("data", {}).get("db.params") for crumb in event["breadcrumbs"]["values"]]
    assert any("the site's own" in each for each in sent if each)
    assert "ada@example.com" not in path.read_text()


def test_a_mongodb_command_of_ours_is_sent_without_its_values():
    import_module(site.SENTRY.rpartition(".")[0])

    def crumb(collection):
        data = {"db.collection.name": collection, "db.operation.name": "insert"}
        return {"message": "private", "data": data | {"db.query.text": "private"}}

    crumbs = [crumb(conf.table("job_execution").upper()), crumb("orders")]
    sentry_sdk.Scope().run_event_processors({"breadcrumbs": {"values": crumbs}}, {})
    assert ["private" in str(each) for each in crumbs] == [False, True]
