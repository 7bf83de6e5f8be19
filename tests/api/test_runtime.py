import time
from datetime import timedelta

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from batchmeta import Cron, Secret, job, testing
from batchmeta.models import Job, Worker, clock
from tests.api.conftest import ok, problem
from tests.support.queue import claim, expire


def add_worker(id, seconds_left):
    now = clock.now()
    times = {"started_at": now, "heartbeat_at": now, "expires_at": clock.from_now(seconds_left)}
    Worker.objects.create(id=id, host="h", pid=1, threads=4, types=["double"], **times)


def scrape(api):
    response = api.get("metrics/")
    assert response["Content-Type"].startswith("text/plain; version=")
    families = text_string_to_metric_families(response.content.decode())
    samples = [sample for family in families for sample in family.samples]
    return {(s.name.removeprefix("batchmeta_"), *s.labels.values()): s.value for s in samples}


def test_a_definition_gives_the_schema_of_its_payload(api, double, tally):
    body = ok(api.get("definitions/double/"))
    assert (body["kind"], body["description"]) == ("plain", "Double a number.")
    validator = jsonschema.Draft202012Validator(body["schema"])
    assert validator.is_valid({"number": 1})
    assert not validator.is_valid({"number": "x"})
    assert not validator.is_valid({})
    assert body in api.pages("definitions/")[0]
    assert ok(api.get("definitions/tally/"))["identifying"] == ["label"]


def test_a_name_may_hold_any_printable_character(api):
    job(name='shop/é "x".y')(lambda: None)
    assert ok(api.get('definitions/shop/é "x".y/'))["name"] == 'shop/é "x".y'
    assert scrape(api)["job_last_success_timestamp_seconds", 'shop/é "x".y'] == 0


def test_a_paused_queue_starts_nothing(api, double):
    double.using(queue="mail.eu").enqueue(number=1)
    paused = ok(api.post("queues/mail.eu/pause/"))
    assert (paused["paused"], paused["depth"], paused["unserved"]) == (True, 1, {"double": 1})
    assert api.each("paused", "queues/") == [False, True]
    assert testing.drain() == []
    assert not ok(api.post("queues/mail.eu/resume/"))["paused"]
    assert len(testing.drain()) == 1
    assert list(problem(api.post("queues/a%00/pause/"), 400, "invalid")) == ["queue"]


def test_only_live_workers_are_listed(api):
    add_worker("alive", 600)
    add_worker("dead", -1)
    assert api.each("id", "workers/") == ["alive"]


def test_schedules(api):
    @job(schedule=Cron("0 3 * * *", zone="Asia/Tokyo", params={"token": "hunter2"}))
    def nightly(token: Secret[str]): ...

    [schedule] = (row for row in api.pages("schedules/")[0] if row["type"] == "nightly")
    assert schedule["next_tick"].endswith("T18:00:00Z")
    assert schedule["params"] == {"token": "**********"}


def test_metrics(api, double, tally):
    double.enqueue_many([{"number": 1}] * 2)
    old, recent = testing.drain()
    for row, hours in ((old, 5), (recent, 1)):
        row.completion_time = clock.now() - timedelta(hours=hours)
        row.execution_time = row.completion_time - timedelta(seconds=3 * hours)
        row.save()
    double.enqueue_many([{"number": 1}] * 2)
    expire(claim()[0])
    waiting = double.using(queue="mail").enqueue(number=1)
    Job.objects.filter(pk=waiting.pk).update(queued_at=clock.from_now(-600))
    double.using(queue="mail", run_after=600).enqueue(number=1)
    add_worker("alive", 600)
    add_worker("dead", -1)

    metrics = scrape(api)
    assert (metrics["queue_depth", "mail"], metrics["queue_delayed", "mail"]) == (1, 1)
    assert metrics["queue_oldest_wait_seconds", "mail"] == pytest.approx(600, abs=100)
    assert metrics["queue_oldest_wait_seconds", "default"] == 0
    assert (metrics["queue_running", "default"], metrics["queue_paused", "default"]) == (2, 0)
    assert (metrics["expired_leases",], metrics["workers",]) == (1, 1)
    age = time.time() - metrics["job_last_success_timestamp_seconds", "double"]
    assert age == pytest.approx(3600, abs=100)
    assert metrics["job_last_success_duration_seconds", "double"] == pytest.approx(3)
    assert metrics["job_last_success_timestamp_seconds", "tally"] == 0
