from datetime import UTC, datetime, timedelta

import pytest

from batchmeta import Cron, batch_job, job, operations, testing
from batchmeta.models import Job, JobInstance
from batchmeta.models.clock import in_utc
from batchmeta.queue.schedules import Scheduled, enqueue_due

pytestmark = pytest.mark.django_db


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def ticks_between(cron, start, end, every=timedelta(minutes=20)):
    @job
    def chime(): ...

    now = utc(start)
    while now <= utc(end):
        enqueue_due(Scheduled(chime, cron), now)
        now += every
    return [f"{in_utc(job.scheduled_for):%d %H:%M}" for job in Job.objects.order_by("pk")]


def test_a_time_that_the_clocks_skip_runs_once_when_they_have_jumped():
    cron = Cron("30 2 * * *", zone="Europe/Berlin")
    assert ticks_between(cron, "2026-03-28T23:00", "2026-03-29T04:00") == ["29 01:00"]


def test_a_time_that_the_clocks_repeat_runs_once():
    cron = Cron("30 2 * * *", zone="Europe/Berlin")
    assert ticks_between(cron, "2026-10-24T23:00", "2026-10-25T04:00") == ["25 00:30"]


def test_an_hourly_schedule_goes_by_elapsed_time_through_the_change():
    cron = Cron("0 * * * *", zone="Europe/Berlin")
    ticks = ticks_between(cron, "2026-10-24T23:10", "2026-10-25T02:10")
    assert ticks == ["25 00:00", "25 01:00", "25 02:00"]


def test_of_missed_ticks_only_the_latest_runs():
    ticks = ticks_between(
        Cron("* * * * *", zone="UTC"), "2020-01-01T00:00", "2026-12-01", timedelta(days=2000)
    )
    assert ticks == ["23 00:00"]


def test_an_edited_schedule_does_not_repeat_a_tick_of_the_old_one():
    @job
    def chime(): ...

    for now in ("2026-01-01T00:59", "2026-01-01T01:00"):
        for expression in ("0 * * * *", "*/30 * * * *"):
            enqueue_due(Scheduled(chime, Cron(expression)), utc(now))
    assert Job.objects.count() == 1


@pytest.mark.parametrize(("if_active", "queued"), [("wait", 2), ("reject", 1)])
def test_overlap_is_decided_by_the_concurrency_key(if_active, queued):
    @job(concurrency_key="report", if_active=if_active)
    def report(): ...

    hourly = Scheduled(report, Cron("0 * * * *", zone="UTC"))
    for hour in range(3):
        following = enqueue_due(hourly, utc(f"2026-01-01T0{hour}:10"))
    assert (Job.objects.count(), following) == (queued, utc("2026-01-01T03:00"))


def test_a_tick_is_an_instance_and_survives_a_restart():
    seen = []

    @batch_job
    def nightly(run, region: str):
        seen.append((region, run.scheduled_for))
        run.step("only", lambda step: 1 / (len(seen) - 1))

    scheduled = Scheduled(nightly, Cron("0 0 * * *", zone="UTC", params={"region": "north"}))
    for day in (1, 2, 3):
        enqueue_due(scheduled, utc(f"2026-01-0{day}T12:00"))
    failed, _ = testing.drain(raise_errors=False)
    operations.restart(failed.execution_id)
    testing.drain()

    assert seen == [("north", utc(f"2026-01-0{day}")) for day in (2, 3, 2)]
    assert JobInstance.objects.count() == 2


@pytest.mark.parametrize("arguments", [("61 * * * *", None), ("0 0 * * *", "Mars/Olympus")])
def test_a_bad_schedule_is_refused_where_it_is_written(arguments):
    with pytest.raises(ValueError, match=r"61|Mars"):
        Cron(arguments[0], zone=arguments[1])
