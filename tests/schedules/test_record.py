"""The record of a schedule's ticks."""

import json
from datetime import timedelta

import pytest
from django.core.management import call_command

from batchmeta import Cron, job, operations, testing
from batchmeta.definitions import registry, tenants
from batchmeta.exceptions import IllegalTransition
from batchmeta.models import Job, Tick
from batchmeta.operations.schedules import change_schedule
from batchmeta.reports.schedules import of_job
from tests.schedules.support import daily, history, ticks

HOURLY = Cron("0 * * * *", zone="UTC")


def kinds(name="acme"):
    return [(f"{t.scheduled_for:%-d %H:%M}", t.kind, t.count) for t in reversed(history(name))]


def test_every_tick_is_accounted_for(time):
    job(name="alone", concurrency_key="one", if_active="reject")(lambda: None)
    operations.schedule("acme", "alone", HOURLY)
    time.run("1 14:00", time.start())
    Job.objects.update(status="COMPLETED")
    time.start(at="1 18:10")
    Job.objects.update(status="COMPLETED")
    time.run("1 20:30")
    operations.pause_schedule("acme")
    operations.run_schedule("acme")
    assert kinds() == [
        ("1 13:00", "ENQUEUED", 1),
        ("1 14:00", "LEFT_OUT", 1),
        ("1 15:00", "DROPPED", 3),
        ("1 18:00", "ENQUEUED", 1),
        ("1 19:00", "DROPPED", 2),
        ("1 20:30", "EXTRA", 1),
    ]
    assert all(bool(tick.reason) != bool(tick.status) for tick in history("acme"))
    operations.unschedule("acme")
    assert not Tick.objects.exists()


@pytest.mark.parametrize(("later", "count"), [("2 04:41", 1000), ("2 04:42", None)])
def test_a_long_outage_is_one_row(time, sync, later, count):
    operations.schedule("acme", "sync", Cron("* * * * *", zone="UTC"))
    time.start(at=later)
    assert kinds() == [("1 12:01", "DROPPED", count), (later, "ENQUEUED", 1)]


def test_the_oldest_go_but_none_that_is_unchecked_or_hangs(time, sync, missed, monkeypatch):
    monkeypatch.setattr("batchmeta.queue.schedules.record.KEPT", 2)
    operations.schedule("acme", "sync", HOURLY, expect_within=timedelta(hours=2.5))
    worker = time.start()
    time.run("1 18:00", worker)
    Job.objects.exclude(pk=Job.objects.earliest("pk").pk).update(status="CANCELLED")
    time.run("1 19:00", worker)
    assert [at for at, *_ in kinds()] == ["1 13:00", "1 17:00", "1 18:00", "1 19:00"]
    assert len(missed) == 4


def test_an_edit_first_enqueues_the_due_tick_as_the_schedule_was(time, sync):
    operations.schedule("acme", "sync", daily(2, params={"limit": 1}))
    time.run("3 05:00")
    operations.schedule("acme", "sync", daily(4, params={"limit": 2}))
    time.run("4 05:00", time.start())
    assert ticks() == ["3 02:00", "4 04:00"]
    assert [job.result[1] for job in testing.drain()] == [1, 2]


def test_an_edit_leaves_out_a_due_tick_that_could_not_run(time, sync):
    operations.schedule("acme", "sync", daily(2))
    del registry.definitions["sync"]
    time.run("2 05:00")
    operations.schedule("acme", job(name="other")(lambda: None), daily(2))
    time.start()
    assert (ticks(), kinds()) == ([], [("2 02:00", "LEFT_OUT", 1)])


def test_a_version_outlasts_ticks_and_pauses_but_no_edit(time, sync):
    version = operations.schedule("acme", "sync", daily(2, params={"token": "a"})).version
    time.run("2 03:00", time.start())
    operations.pause_schedule("acme")
    change_schedule("acme", "sync", daily(2, params={"token": "b"}), version=version)
    with pytest.raises(IllegalTransition, match="Somebody else has changed acme"):
        change_schedule("acme", "sync", daily(3), version=version)


def test_a_job_knows_its_schedule(time, sync):
    job(name="one", schedule=[daily(1), daily(2)])(lambda: None)
    row = operations.schedule("acme", "sync", daily(3))
    time.run("2 04:00", time.start())
    operations.run_schedule("acme")
    sync.using(idempotency_key=f"schedule:{row.key}:mine").enqueue()
    found = [of_job(job) for job in Job.objects.order_by("pk")]
    expected = ["0 1 * * *", "0 2 * * *", "0 3 * * *", "0 3 * * *", None]
    assert [row and row.expression for row in found] == expected
    with tenants.confined("other"):
        assert not any(map(of_job, [Job(idempotency_key=f"schedule:{row.key}:", scheduled_for=1)]))


def test_a_tenant_that_is_given_a_schedule_sees_none_of_its_earlier_ticks(time, sync):
    row = operations.schedule("acme", "sync", HOURLY, labels={"tenant": "old"})
    time.run("1 13:00", worker := time.start())
    change_schedule(row.key, "sync", HOURLY, {"tenant": "new"})
    time.run("1 14:00", worker)
    for tenant, seen in {"": 2, "new": 1, "old": 0}.items():
        with tenants.confined(tenant):
            assert Tick.objects.count() == seen


def test_the_command(time, sync, capsys):
    def batch(*arguments):
        call_command("batch", "ticks", "acme", *arguments)
        return " ".join(capsys.readouterr().out.split())

    operations.schedule("acme", "sync", HOURLY, expect_within=timedelta(hours=1))
    assert batch() == "No ticks."
    time.start(at="1 16:10")
    assert "2030-01-01 13:00:00 UTC DROPPED 3 1:00:00 yes No worker" in batch()
    assert batch("--limit=1").endswith("And 1 more: see `batch ticks --help`.")
    assert [tick["kind"] for tick in json.loads(batch("--missed", "--json"))] == ["DROPPED"]
