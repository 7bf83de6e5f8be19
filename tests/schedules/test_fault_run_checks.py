"""The fault run's checks on schedules pass on sound code, and each notices a bug of its kind."""

from dataclasses import replace
from datetime import timedelta
from itertools import count
from random import Random

import pytest

from batchmeta import operations, signals, testing
from batchmeta.models import Schedule, Tick, clock
from batchmeta.operations import schedules as operations_module
from batchmeta.queue.schedules import deadlines, ticks
from tests.chaos import schedules
from tests.chaos.site import query

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.django_db]


@pytest.fixture(autouse=True)
def _journal(db):
    schedules.define()
    schedules.Editor(Random())
    yield
    signals.schedule_missed.disconnect(schedules.note_miss, "ticked")


def failing_checks():
    """Edit a schedule while a tick is due, and pause it. Name the checks that then fail."""
    schedules.save("north", 1, edition=1)
    query("ALTER TABLE batch_schedules DISABLE TRIGGER changes")
    Schedule.objects.update(next_tick=clock.from_now(-60))
    query("ALTER TABLE batch_schedules ENABLE TRIGGER changes")
    schedules.save("north", 2, edition=2)
    testing.tick(timedelta(seconds=10))
    operations.pause_schedule("north")
    testing.tick(timedelta(seconds=20))
    testing.drain()
    return [check.__name__ for check in schedules.DAMAGE if any(check(None))]


def test_sound_code_passes_and_the_runs_own_damage_is_noticed():
    assert failing_checks() == []
    for check, damage in schedules.DAMAGE.items():
        query(damage)
        assert any(check(None))


def test_a_tick_that_is_enqueued_twice(monkeypatch):
    submit = ticks._submit

    def twice(plan, tick, name):
        submit(replace(plan, key="other"), tick, name)
        return submit(plan, tick, name)

    monkeypatch.setattr(ticks, "_submit", twice)
    assert failing_checks() == ["no_tick_doubled"]


def test_an_edit_that_drops_the_due_tick(monkeypatch):
    store = operations_module._store

    def from_scratch(row, columns, cron, now):
        row.next_tick = clock.storable(now + timedelta(days=1))
        return store(row, columns, cron, now)

    monkeypatch.setattr(operations_module, "_store", from_scratch)
    assert failing_checks() == ["no_tick_lost"]


def test_a_pause_that_does_not_stop_the_ticks(monkeypatch):
    monkeypatch.setattr(operations_module, "NEVER", clock.now() + timedelta(seconds=15))
    assert failing_checks() == ["no_tick_unasked"]


def test_a_deadline_that_is_checked_twice(monkeypatch):
    check, calls = deadlines.check, count()

    def and_keep(tick):
        checked = check(tick)
        if next(calls) == 0:
            Tick.objects.filter(pk=tick.pk).update(due_at=tick.due_at)
        return checked

    monkeypatch.setattr(deadlines, "check", and_keep)
    assert failing_checks() == ["no_miss_signalled_twice"]
