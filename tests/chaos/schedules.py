"""Schedules that are edited, paused and deleted while the faults fall, and the checks on them.

A trigger records each change of a schedule's row, so no worker's word counts.
"""

import time
from contextlib import suppress
from datetime import timedelta
from itertools import count

from batchmeta import Cron, job, operations, signals
from batchmeta.exceptions import NotFound
from batchmeta.models import Job
from tests.chaos.site import ask, eventually, query

NAMES = ("north", "south")
EDIT_SECONDS = 1.0
PERIODS = (1, 2, 3)
# So short that many ticks are missed.
EXPECTED = timedelta(seconds=0.2)

JOURNAL = """
CREATE TABLE chaos_tick (name text, tick timestamptz);
CREATE TABLE chaos_miss (name text, tick timestamptz);
CREATE TABLE chaos_change (
    name text, began timestamptz, was_paused bool, is_paused bool, old_next timestamptz,
    new_next timestamptz, tick timestamptz, params jsonb
);

CREATE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO chaos_change VALUES (
        NEW.name, now(), OLD.paused_at IS NOT NULL, NEW.paused_at IS NOT NULL, OLD.next_tick,
        NEW.next_tick, nullif(NEW.last_tick, OLD.last_tick), NEW.params
    );
    RETURN NULL;
END $$;

CREATE TRIGGER changes AFTER UPDATE ON batch_schedules FOR EACH ROW EXECUTE FUNCTION note_change();
"""
TICKED = """
    WITH ticked AS (
        SELECT payload ->> 'name' AS name, scheduled_for AS tick, payload FROM batch_jobs
        WHERE type = 'ticked' AND attempt_number = 1
    )
"""


def define():
    """Register the scheduled job, and the receiver that records what is missed."""

    @job(atomic=True, takes_context=True)
    def ticked(context, name: str, edition: int):
        query("INSERT INTO chaos_tick VALUES (%s, %s)", name, context.scheduled_for)

    signals.schedule_missed.connect(note_miss, "ticked")


def note_miss(schedule, tick, **_):
    query("INSERT INTO chaos_miss VALUES (%s, %s)", schedule.name, tick)


def save(name, period, edition):
    cron = Cron(f"*/{period} * * * * *", params={"name": name, "edition": edition})
    operations.schedule(name, "ticked", cron, expect_within=EXPECTED)


class Editor:
    def __init__(self, random):
        self._random = random
        self._editions = count(1)
        self._due_at = 0
        query(JOURNAL)

    def edit(self):
        """Change a schedule, unless the last change was just now."""
        if time.monotonic() < self._due_at:
            return
        self._due_at = time.monotonic() + self._random.uniform(0, 2 * EDIT_SECONDS)
        name, period = self._random.choice(NAMES), self._random.choice(PERIODS)
        verbs = {
            lambda name: save(name, period, next(self._editions)): 6,
            operations.resume_schedule: 3,
            operations.pause_schedule: 1,
            operations.unschedule: 1,
        }
        [verb] = self._random.choices(list(verbs), verbs.values())
        with suppress(NotFound):
            ask(lambda: verb(name))

    def finish(self):
        """Delete the schedules after a last edit. Yield a complaint for each that ignores it."""
        last = next(self._editions)
        for name in NAMES:
            ask(lambda name=name: (save(name, 1, last), operations.resume_schedule(name)))
        for name in NAMES:
            if not eventually(Job.objects.filter(payload={"name": name, "edition": last}).exists):
                yield f"The schedule {name} did not tick after its last edit."
            ask(lambda name=name: operations.unschedule(name))


def no_tick_doubled(load):
    for table in ("ticked", "chaos_tick"):
        twice = f"{TICKED} SELECT name, tick FROM {table} GROUP BY 1, 2 HAVING count(*) > 1"
        yield from (
            f"{name} has its tick at {tick} twice in {table}" for name, tick in query(twice)
        )


def no_tick_lost(load):
    """Only a pause moves a schedule past a due tick with no job, and every tick's job has run."""
    passed = """
        SELECT name, old_next FROM chaos_change AS change
        WHERE new_next <> old_next AND NOT is_paused AND (old_next <= began OR tick IS NOT NULL)
          AND NOT EXISTS (
              SELECT FROM chaos_tick AS ran
              WHERE ran.name = change.name AND ran.tick >= old_next AND ran.tick < new_next
          )
    """
    yield from (f"{name} went past its tick at {tick}" for name, tick in query(passed))


def no_tick_unasked(load):
    """A job is of a tick that was due while unpaused, and has the parameters of that moment."""
    unasked = """
        SELECT name, tick FROM ticked WHERE NOT EXISTS (
            SELECT FROM chaos_change AS change
            WHERE (change.name, change.tick, params) = (ticked.name, ticked.tick, payload)
              AND NOT was_paused AND old_next <= change.tick
        )
        UNION SELECT name, new_next FROM chaos_change
        WHERE tick IS NULL AND new_next <> old_next AND new_next <= began
    """
    yield from (f"{name} had no tick at {tick}" for name, tick in query(TICKED + unasked))


def no_miss_signalled_twice(load):
    twice = "SELECT name, tick FROM chaos_miss GROUP BY 1, 2 HAVING count(*) > 1"
    yield from (f"{name} signalled its tick at {tick} twice" for name, tick in query(twice))


# Each check, with damage that it has to notice.
DAMAGE = {
    no_tick_doubled: "INSERT INTO chaos_tick SELECT * FROM chaos_tick",
    no_tick_lost: "DELETE FROM chaos_tick",
    no_tick_unasked: "UPDATE chaos_change SET was_paused = true",
    no_miss_signalled_twice: "INSERT INTO chaos_miss VALUES ('north', now()), ('north', now())",
}
