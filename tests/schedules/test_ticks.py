from datetime import timedelta

import pytest

from batchmeta import Cron, batch_job, job, operations, testing
from batchmeta.models import Job, JobInstance, Schedule
from batchmeta.models.clock import in_utc
from batchmeta.models.schedules import tick_after
from batchmeta.reports.schedules import state_of
from tests.schedules.support import ticks, utc


@pytest.fixture(params=["in code", "at run time"])
def ticks_between(request, time):
    def run(cron, start, end, every=timedelta(minutes=20)):
        @job(schedule=cron if request.param == "in code" else None)
        def chime(): ...

        time.now = utc(start)
        if not chime.schedules:
            operations.schedule("chime", chime, cron)
        time.run(end, time.start(), every=every)
        return [f"{in_utc(job.scheduled_for):%d %H:%M}" for job in Job.objects.order_by("pk")]

    return run


def test_a_time_that_the_clocks_skip_runs_once_when_they_have_jumped(ticks_between):
    cron = Cron("30 2 * * *", zone="Europe/Berlin")
    assert ticks_between(cron, "2026-03-28T23:00", "2026-03-29T04:00") == ["29 01:00"]


def test_a_time_that_the_clocks_repeat_runs_once(ticks_between):
    cron = Cron("30 2 * * *", zone="Europe/Berlin")
    assert ticks_between(cron, "2026-10-24T23:00", "2026-10-25T04:00") == ["25 00:30"]


def test_an_hourly_schedule_goes_by_elapsed_time_through_the_change(ticks_between):
    cron = Cron("0 * * * *", zone="Europe/Berlin")
    ticks = ticks_between(cron, "2026-10-24T23:10", "2026-10-25T02:10")
    assert ticks == ["25 00:00", "25 01:00", "25 02:00"]


def test_without_time_zones_a_repeated_hour_does_not_keep_a_tick_due(settings):
    settings.USE_TZ, settings.TIME_ZONE = False, "Europe/Berlin"
    following = tick_after(Cron("0 * * * *"), utc("2026-10-25T00:00:01"))
    assert f"{following:%d %H:%M}" == "25 03:00"


def test_a_step_that_an_earlier_release_stored_goes_on_ticking(time, sync):
    operations.schedule("acme", "sync", Cron("0 * * * *", zone="UTC"))
    Schedule.objects.update(expression="*/90 * * * *")
    operations.pause_schedule("acme")
    operations.resume_schedule("acme")
    time.run("1 14:10", time.start())
    assert ticks() == ["1 13:00", "1 14:00"]


def test_of_missed_ticks_only_the_latest_runs(ticks_between):
    ticks = ticks_between(
        Cron("* * * * *", zone="UTC"),
        "2020-01-01T00:00",
        "2025-06-23T00:00:30",
        timedelta(days=2001),
    )
    assert ticks == ["23 00:00"]


@pytest.mark.parametrize(("if_active", "queued"), [("wait", 2), ("reject", 1)])
def test_overlap_is_decided_by_the_concurrency_key(time, if_active, queued):
    @job(concurrency_key="report", if_active=if_active, schedule=Cron("0 * * * *", zone="UTC"))
    def report(): ...

    time.run("1 14:10", time.start())
    state = state_of("code:report")
    assert (Job.objects.count(), in_utc(state.next_tick)) == (queued, utc("1 15:00"))
    assert ("is active" in state.refusal) == (if_active == "reject")
    assert not state.needs_attention


def test_a_tick_is_an_instance_and_survives_a_restart(time):
    seen = []

    @batch_job(schedule=Cron("0 0 * * *", zone="UTC", params={"region": "north"}))
    def nightly(run, region: str):
        seen.append((region, run.scheduled_for))
        run.step("only", lambda step: 1 / (len(seen) - 1))

    time.run("3 12:00", time.start())
    failed, _ = testing.drain(raise_errors=False)
    operations.restart(failed.execution_id)
    testing.drain()

    assert seen == [("north", utc(f"{day} 00:00")) for day in (2, 3, 2)]
    assert JobInstance.objects.count() == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"expression": "61 * * * *"}, "not a cron expression: Bad minute"),
        ({"expression": "0 0 30 2 *"}, "not a cron expression"),
        ({"expression": None}, "is text"),
        *(({"zone": zone}, "no time zone") for zone in ("Mars/Olympus", "Asia", "../x", "a\0")),
        ({"params": [1]}, "are a dict"),
        ({"expect_within": 60}, "is a timedelta"),
        ({"expect_within": timedelta()}, "above zero"),
    ],
)
def test_a_bad_schedule_is_refused_where_it_is_written(arguments, message):
    with pytest.raises(ValueError, match=message):
        Cron(**{"expression": "0 0 * * *"} | arguments)
