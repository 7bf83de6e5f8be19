"""Schedules while the code changes: one version after another, and several side by side."""

import hashlib
import json
from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest

from batchmeta import Cron, operations
from batchmeta.definitions import registry
from batchmeta.models import Job, Schedule, clock
from batchmeta.queue.schedules import code
from batchmeta.reports.schedules import state_of
from tests.schedules.support import daily, ticks, utc, version

SECONDS = timedelta(seconds=20)


@pytest.mark.parametrize("rolled_back", ["2 03:00:01", "2 10:00"])
def test_an_edit_that_is_rolled_back_runs_the_job_once_that_day(time, rolled_back):
    time.start(version(daily(2)))
    time.run(rolled_back, time.start(version(daily(3))))
    time.run("3 12:00", time.start(version(daily(2))))
    assert ticks() == ["2 03:00", "3 02:00"]


@pytest.mark.parametrize(
    ("without", "put_back"),
    [(version(), "2 02:00:01"), (version(), "2 09:00"), ({}, "2 02:06"), ({}, "5 09:00")],
)
def test_a_schedule_that_is_put_back_starts_with_its_next_tick(time, without, put_back):
    time.start(version(daily(2)))
    worker = time.start(without)
    time.run("2 02:00", worker)
    time.run(put_back, worker)
    following = utc(put_back) + timedelta(days=1)
    time.run(f"{following.day} 12:00", time.start(version(daily(2))))
    assert ticks() == [f"{following.day} 02:00"]


def test_workers_that_run_only_now_and_then_also_tell_that_it_was_away(time):
    time.start(version(daily(2)))
    time.start(version(daily(3)), at="1 13:00")
    time.start(version(daily(3)), at="2 03:10")
    time.start(version(daily(2)), at="2 10:00")
    assert ticks() == ["2 03:00"]


def test_a_frequent_schedule_that_is_put_back_does_not_wait(time):
    every_second, second = version(Cron("* * * * * *")), timedelta(seconds=1)
    time.start(every_second)
    time.run("1 12:00:03.5", time.start({}), every=second)
    worker = time.start(every_second)
    assert ticks() == []
    time.run("1 12:00:04", worker)
    assert clock.in_utc(Job.objects.get().scheduled_for) == utc("1 12:00:04")


def test_the_row_of_a_removed_schedule_goes(time):
    time.start(version(daily(2)))
    time.run("3 03:00", time.start(version()))
    assert not Schedule.objects.exists()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_versions_side_by_side_enqueue_each_tick_once(time, order):
    codes = [version(Cron("0 * * * *", zone="UTC")), version(Cron("*/30 * * * *", zone="UTC")), {}]
    time.run("1 14:00", *(time.start(codes[number]) for number in order))
    assert ticks() == ["1 12:30", "1 13:00", "1 13:30", "1 14:00"]


def test_a_tick_between_the_old_workers_and_the_new_is_kept_if_both_have_it(time):
    time.start(version(daily(2)))
    time.start(version(daily("2,14"), daily(1, params={"limit": 5})), at="2 02:00:30")
    assert ticks() == ["2 02:00"]


def test_after_an_outage_it_does_not_matter_which_version_starts_first(time):
    time.start(version(daily(2)))
    time.run("2 09:02", time.start(version(), at="2 09:00"), every=SECONDS)
    time.start(version(daily(2)))
    assert ticks() == ["2 02:00"]


def test_a_worker_of_another_service_waits_for_one_that_restarts(time):
    time.start(version(daily(2)))
    other = time.start({}, at="2 01:59")
    time.run("2 02:04", other, every=SECONDS)
    time.start(version(daily(2)))
    assert ticks() == ["2 02:00"]


def test_a_worker_that_starts_does_not_take_a_tick_from_one_that_is_slow(time):
    slow, old = time.start(version(daily(2))), time.start(version())
    time.run("2 02:00:10", old)
    time.start(version(daily(2)))
    time.run("2 02:00:20", slow)
    assert ticks() == ["2 02:00"]


def test_a_worker_that_was_frozen_gets_its_schedule_back(time):
    frozen = time.start(version(daily(2)))
    time.run("3 12:00", time.start(version()))
    time.run("4 12:00", frozen)
    assert ticks() == ["3 02:00", "4 02:00"]


def test_a_pause_outlasts_deploys(time, monkeypatch):
    monkeypatch.setattr(registry, "definitions", version(daily(2)))
    operations.pause_schedule("code:report")
    time.run("5 12:00", time.start(version()))
    time.run("6 12:00", time.start())
    operations.resume_schedule("code:report")
    time.run("7 12:00", time.start())
    assert ticks() == ["7 02:00"]


@pytest.fixture
def deploy(time, monkeypatch):
    def deploy(*crons):
        monkeypatch.setattr(registry, "definitions", version(*crons))
        return [schedule.name for schedule in code.registered().values()]

    return deploy


@pytest.mark.parametrize("runs_now", [False, True])
@pytest.mark.parametrize(
    "edited", [daily(3), daily(2, params={"limit": 5}), Cron("0 2 * * *", zone="Europe/Paris")]
)
def test_a_pause_outlasts_an_edit(time, deploy, edited, runs_now):
    operations.pause_schedule(*deploy(daily(2)))
    [name] = deploy(edited)
    if runs_now:
        operations.run_schedule(name)
    time.run("3 12:00", time.start())
    assert (state_of(name).paused, len(ticks())) == (True, runs_now)


@pytest.mark.parametrize("last", [daily(2), daily(4)])
def test_a_pause_that_was_lifted_does_not_come_back(time, deploy, last):
    operations.pause_schedule(*deploy(daily(2)))
    operations.resume_schedule(*deploy(daily(3)))
    deploy(last)
    time.run("2 12:00", time.start())
    assert len(ticks()) == 1


def test_a_pause_holds_for_the_old_workers_and_after_a_rollback(time, deploy):
    old = time.start(version(daily(2)))
    operations.pause_schedule(*deploy(daily(3)))
    time.run("2 12:00", old, time.start())
    time.run("3 12:00", time.start(version(daily(2))))
    assert ticks() == []


def test_of_several_schedules_only_the_paused_one_stays_paused(time, deploy):
    def paused_after(*crons):
        names = deploy(*crons)
        time.start()
        return [state_of(name).paused for name in names]

    other = {"params": {"limit": 5}}
    operations.pause_schedule(deploy(daily(1), daily(11), daily(21, **other))[0])
    time.start()
    assert paused_after(daily(2), daily(11), daily(22, **other)) == [True, False, False]
    assert paused_after(daily(2), daily(12), daily(22, **other)) == [True, False, False]


def test_the_keys_are_those_of_the_first_release(time):
    def digest(*parts):
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    job = digest("report", {"limit": 5})
    key = digest(job, "0 2 * * *", "UTC")
    Schedule.objects.create(key=key, type="report", next_tick=clock.storable(utc("1 02:00")))
    time.start(version(daily(2, params={"limit": 5})))
    assert Job.objects.get().idempotency_key == f"schedule:{job}:2030-01-01T02:00:00+00:00"
    assert Schedule.objects.get().name == "code:report"


def takes_a_limit(limit: int): ...


def takes_a_size(size: int): ...


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({}, "There is no job named 'report'."),
        (version(function=takes_a_size), "Its parameters no longer fit report: size"),
    ],
)
class TestAStoredScheduleThatAWorkerCannotRun:
    @pytest.fixture(autouse=True)
    def _schedule(self, time, monkeypatch):
        monkeypatch.setattr(registry, "definitions", version(function=takes_a_limit))
        operations.schedule("mine", "report", daily(2, params={"limit": 5}))

    def test_its_tick_waits_for_one_that_can(self, time, other, reason):
        time.run("2 02:05", time.start(other, at="2 01:59"), every=SECONDS)
        time.start()
        assert ticks() == ["2 02:00"]

    def test_its_tick_is_left_out_with_the_reason(self, time, other, reason, monkeypatch):
        fits = registry.definitions
        monkeypatch.setattr(registry, "definitions", other)
        time.run("4 12:00", time.start())
        state = state_of("mine")
        assert state.refusal.startswith(reason)
        assert (state.problem, state.needs_attention, ticks()) == (state.refusal, True, [])

        monkeypatch.setattr(registry, "definitions", fits)
        time.run("5 12:00", time.start())
        assert (state_of("mine").needs_attention, ticks()) == (False, ["5 02:00"])

    def test_many_of_them_hold_up_no_other(self, time, other, reason, monkeypatch):
        monkeypatch.setattr("batchmeta.worker.scheduler.BATCH", 2)
        for number in range(6):
            operations.schedule(f"n{number}", "report", daily(1, params={"limit": 5}))
        monkeypatch.setattr(registry, "definitions", {**registry.definitions, "fine": _fine()})
        operations.schedule("fine", "fine", daily(3))
        time.start({**other, "fine": _fine()}, at="2 03:00")
        assert ticks() == ["2 03:00"]


def _fine():
    return replace(version()["report"], name="fine")
