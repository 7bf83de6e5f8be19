from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command

from batchmeta import Cron, batch_job, job, operations, testing
from batchmeta.api.metrics import Collector
from batchmeta.definitions import registry
from batchmeta.lifecycle.prune import Pruner
from batchmeta.models import Job, Schedule, Tick, clock
from batchmeta.models.clock import in_utc
from batchmeta.reports.schedules import Schedules, state_of
from tests.admin.jobs import worker as live_worker
from tests.schedules.support import daily, history, utc, version

HOURS = timedelta(hours=2)


@pytest.fixture
def acme(time, sync):
    operations.schedule("acme", "sync", daily(2), expect_within=HOURS)
    live_worker("sync")


def alarms():
    """Return the schedules in the metrics, after making sure that the health check agrees."""
    samples = {family.name: family.samples for family in Collector().collect()}
    names = [sample.labels["schedule"] for sample in samples["batchmeta_schedule_missed"]]
    assert samples["batchmeta_schedules_missed"][0].value == len(names)
    if names:
        with pytest.raises(CommandError, match=f"{names[0]} has not completed its tick"):
            call_command("batch", "status", "--check")
    else:
        call_command("batch", "status", "--check")
    return names


def test_a_tick_that_completes_in_time_raises_nothing(time, acme, missed):
    worker = time.start()
    time.run("2 03:00", worker)
    assert alarms() == []
    testing.drain()
    time.run("2 12:00", worker)
    assert (missed, alarms(), Tick.objects.unchecked().count()) == ([], [], 0)


def test_a_missed_tick_is_signalled_once_and_alarms_until_a_job_completes(time, acme, missed):
    workers = time.start(), time.start()
    time.run("2 03:59", *workers)
    assert (missed, alarms()) == ([], [])
    time.run("3 03:00", *workers)
    assert (missed, alarms()) == ([("sync", "acme", "02 02:00", "QUEUED")], ["acme"])
    testing.drain()
    assert alarms() == []
    time.run("4 02:30", *workers)
    assert (len(missed), alarms()) == (1, [])


def test_a_late_job_ends_the_alarm_for_good(time, acme, missed):
    time.run("2 05:00", worker := time.start())
    testing.drain()
    time.run("3 02:30", worker)
    assert (len(missed), alarms()) == (1, [])


def test_a_job_that_completed_late_is_signalled_even_if_nobody_looked_before(time, acme, missed):
    time.run("2 02:00", time.start())
    testing.drain()
    Job.objects.update(completion_time=clock.storable(utc("2 04:01")))
    time.start(at="2 05:00")
    assert missed == [("sync", "acme", "02 02:00", "COMPLETED")]


def test_each_tick_has_its_own_deadline_when_they_overlap(time, sync, missed):
    operations.schedule("acme", "sync", Cron("0 * * * *", zone="UTC"), expect_within=HOURS)
    time.run("1 14:30", worker := time.start())
    operations.cancel(Job.objects.earliest("pk").job_id)
    testing.drain()
    time.run("1 17:00", worker)
    assert [each[2:] for each in missed] == [("01 13:00", "CANCELLED"), ("01 15:00", "QUEUED")]


@pytest.mark.parametrize("workers_stop", ["1 13:00", "2 03:00"])
def test_the_alarm_needs_no_worker(time, acme, workers_stop):
    time.run(workers_stop, time.start())
    time.run("2 03:59")
    assert alarms() == []
    time.run("2 04:01")
    assert alarms() == ["acme"]
    assert state_of("acme").overdue == (workers_stop == "1 13:00")


def test_the_ticks_of_an_outage_are_signalled_as_one(time, acme, missed):
    time.start(at="5 02:30")
    assert missed == [("sync", "acme", "02 02:00", None)]


def test_a_schedule_whose_job_is_gone_is_missed_and_fails_the_check(time, acme, missed):
    del registry.definitions["sync"]
    with pytest.raises(CommandError, match=r"acme cannot run\. There is no job named 'sync'"):
        call_command("batch", "status", "--check")
    time.run("2 12:00", time.start())
    assert missed == [("sync", "acme", "02 02:00", None)]


@pytest.mark.parametrize(
    "silence",
    [
        operations.pause_schedule,
        operations.unschedule,
        lambda name: operations.schedule(name, "sync", daily(2)),
    ],
)
def test_nothing_is_expected_any_more(time, acme, missed, silence):
    time.run("3 03:00", worker := time.start())
    silence("acme")
    time.run("4 12:00", worker)
    assert (len(missed), alarms()) == (1, [])


def complete(job, at):
    ended = {"status": "COMPLETED", "completion_time": clock.storable(utc(at))}
    Job.objects.filter(pk=job.pk).update(**ended)


@pytest.mark.parametrize("is_checked", [True, False])
def test_a_tick_that_hangs_alarms_though_later_ones_complete(time, acme, is_checked):
    operations.schedule("acme", "sync", Cron("0 * * * *", zone="UTC"), expect_within=HOURS)
    time.run("1 14:30", worker := time.start())
    hanging, later = Job.objects.order_by("pk")
    complete(later, "1 14:01")
    time.run("1 15:00:05", *[worker] * is_checked)
    assert (alarms(), state_of("acme").missed_tick_detail.job_id) == (["acme"], hanging.job_id)
    time.run("1 16:30", worker)
    assert alarms() == ["acme"]
    operations.cancel(hanging.job_id)
    assert alarms() == []
    assert [tick.missed for tick in history("acme")] == [False, False, False, True]


def test_a_tick_that_completes_late_says_how_late(time, acme):
    time.run("2 06:00", time.start())
    assert state_of("acme").last_tick_detail.late_by == HOURS
    complete(Job.objects.get(), "2 05:00")
    last = state_of("acme").last_tick_detail
    assert (last.status, last.missed, last.late_by) == ("COMPLETED", True, HOURS / 2)
    assert (in_utc(last.completion_time), last.took) == (utc("2 05:00"), HOURS * 1.5)


@pytest.mark.parametrize("kind", [job, batch_job])
@pytest.mark.parametrize("pruned_at", ["2 03:30", "2 05:00"])
@pytest.mark.parametrize("status", ["COMPLETED", "FAILED"])
def test_pruning_changes_no_verdict(time, missed, kind, pruned_at, status):
    def report():
        assert status == "COMPLETED"

    kind(name="report")(report if kind is job else lambda run: report())
    live_worker("report")
    operations.schedule("acme", "report", daily(2), expect_within=HOURS)
    time.run("2 03:00", worker := time.start())
    testing.drain(raise_errors=False)
    time.run(pruned_at, worker)
    list(Pruner(timedelta(), include_unfinished=True).batches())
    time.run("2 06:00", worker)
    [tick], failed = history("acme"), status == "FAILED"
    assert (Job.objects.count(), tick.pruned, tick.status) == (0, True, status)
    assert (tick.missed, len(missed), alarms()) == (failed, failed, ["acme"] * failed)


@pytest.mark.parametrize("workers_stop", ["1 13:00", "2 03:00", "2 05:00"])
def test_a_tick_keeps_the_expectation_that_it_had(time, acme, workers_stop):
    time.run(workers_stop, time.start())
    time.run("2 05:00")
    operations.schedule("acme", "sync", daily(2), expect_within=HOURS * 5)
    assert (alarms(), state_of("acme").missed_tick_detail.expect_within) == (["acme"], HOURS)


def test_a_pause_ends_the_alarm_and_keeps_the_record(time, acme):
    time.run("2 02:00", time.start())
    time.run("2 05:00")
    operations.pause_schedule("acme")
    operations.resume_schedule("acme")
    assert (alarms(), [tick.missed for tick in history("acme")]) == ([], [True])


def test_a_deploy_that_expects_nothing_any_more_signals_nothing(time, missed):
    time.run("2 03:00", time.start(version(daily(2, expect_within=HOURS))))
    time.run("2 05:00", time.start(version(daily(2))))
    assert missed == []


@pytest.mark.parametrize("broken", [{"params": {"limit": "many"}}, {"zone": "Mars/Olympus"}])
def test_a_schedule_that_cannot_run_needs_attention_before_its_next_tick(acme, broken):
    Schedule.objects.update(**broken)
    assert [state.name for state in Schedules().needing_attention] == ["acme"]
    with pytest.raises(CommandError, match="acme cannot run"):
        call_command("batch", "status", "--check")


def test_a_schedule_in_code_can_expect_too(db, missed):
    job(name="nightly", schedule=daily(2, expect_within=HOURS))(lambda: 1 / 0)
    [queued] = testing.tick(state_of("code:nightly").next_tick)
    testing.drain(raise_errors=False)
    testing.tick(queued.scheduled_for + HOURS)
    assert [(each[1], each[3]) for each in missed] == [("code:nightly", "FAILED")]
