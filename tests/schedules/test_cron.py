"""`Cron` against an oracle that reads the wall clock at every step, and parses no expression."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile
from random import Random
from zoneinfo import ZoneInfo, available_timezones

import pytest

from batchmeta import Cron
from tests.schedules.support import utc

pytestmark = pytest.mark.once

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
# Changes of half an hour, of two hours, at midnight, at a quarter to, in winter, and of a day.
ODD_ZONES = [
    ("Australia/Lord_Howe", 2027),
    ("Antarctica/Troll", 2027),
    ("America/Santiago", 2027),
    ("America/Havana", 2027),
    ("Pacific/Chatham", 2027),
    ("Europe/Dublin", 2027),
    ("Africa/Casablanca", 2025),
    ("Pacific/Apia", 2011),
    ("Europe/Berlin", 2027),
]


def days_of_change(zone, year):
    days = [datetime(year, 1, 1, tzinfo=UTC) + DAY * n for n in range(366)]
    offsets = {day: day.astimezone(zone).utcoffset() for day in days}
    return [day for day, after in pairwise(days) if offsets[day] != offsets[after]]


def random_field(random, size, likely):
    """Return a field's text, and the values that it stands for."""
    step, start = random.choice([1, 2, 3, 6]), random.choice(likely)
    around = [(start - 2 + n) % size for n in range(random.randint(step + 1, 8))]
    some = {start, random.randrange(size)}
    return random.choice(
        [
            ("*", set(range(size))),
            (f"*/{step * 2}", set(range(0, size, step * 2))),
            (f"{start}", {start}),
            (",".join(map(str, some)), some),
            (f"{around[0]}-{around[-1]}/{step}", set(around[::step])),
        ]
    )


def oracle(clock, seconds, minutes, hours, weekdays, is_fixed):
    def matches(wall):
        return wall.minute in minutes and wall.hour in hours and wall.isoweekday() % 7 in weekdays

    ticks, reached = set(), clock[0][1] - MINUTE
    for moment, wall in clock:
        skipped = (reached + MINUTE * n for n in range(1, (wall - reached) // MINUTE))
        if is_fixed and any(map(matches, skipped)):
            ticks.add(moment)
        if matches(wall) and (wall > reached or not is_fixed):
            ticks.update(moment + timedelta(seconds=second) for second in seconds)
        reached = max(reached, wall)
    return sorted(ticks)


def compare(name, year, random, expressions):
    zone = ZoneInfo(name)
    for day in days_of_change(zone, year):
        moments = [day - DAY / 4 + MINUTE * n for n in range(36 * 60)]
        clock = [(at, at.astimezone(zone).replace(tzinfo=None, fold=0)) for at in moments]
        change, before, after = next(
            (at, old, new) for (_, old), (at, new) in pairwise(clock) if new - old != MINUTE
        )
        for _ in range(expressions):
            second, seconds = random.choice([("", {0}), ("0", {0}), ("15,59", {15, 59})])
            minute, minutes = random_field(random, 60, [0, 15, 30, 45, 59])
            hour, hours = random_field(
                random, 24, [before.hour, (before + MINUTE).hour, after.hour]
            )
            weekday, weekdays = random.choice(
                [("*", range(7)), ("*", range(7)), ("SUN", {0}), ("FRI-SUN", {5, 6, 0})]
            )
            cron = Cron(f"{second} {minute} {hour} * * {weekday}", zone=name)
            expected = oracle(clock, seconds, minutes, hours, weekdays, "*" not in minute + hour)
            ticks = cron.ticks(moments[0] - timedelta(seconds=1))
            assert list(takewhile((moments[-1] + MINUTE).__gt__, ticks)) == expected, cron
            for _ in range(4):
                now = change + timedelta(seconds=random.uniform(-7500, 7500))
                now = random.choice([now, now.astimezone(zone)])
                past = [tick for tick in expected if tick <= now]
                if coming := expected[len(past) :]:
                    assert cron.next_tick(now) == coming[0], (cron, now)
                if past:
                    assert cron.latest_tick(past[0], now) == past[-1], (cron, now)
                    assert cron.ticks_at(past[-1].astimezone(zone)), (cron, now)


@pytest.mark.parametrize(("zone", "year"), ODD_ZONES)
def test_clock_changes_of_every_kind(zone, year):
    assert days_of_change(ZoneInfo(zone), year)
    compare(zone, year, Random(zone), expressions=12)


@pytest.mark.slow
def test_clock_changes_in_every_zone():
    weeks = [utc("2027-01-01") + DAY * n for n in range(0, 365, 7)]
    zones = sorted(available_timezones())
    unlike = {tuple(at.astimezone(ZoneInfo(z)).utcoffset() for at in weeks): z for z in zones}
    for zone in unlike.values():
        compare(zone, 2027, Random(zone), expressions=3)


@pytest.mark.parametrize(
    ("expression", "zone", "after", "expected"),
    [
        ("0 30 2 * * *", "Europe/Berlin", "2027-03-27T12:00", ["28 01:00", "29 00:30"]),
        ("0 30 2 * * *", "Europe/Berlin", "2027-10-30T12:00", ["31 00:30", "01 01:30"]),
        ("0 */6 * * *", "Australia/Lord_Howe", "2027-10-02T13:00", ["02 13:30", "02 19:00"]),
    ],
)
def test_known_clock_changes(expression, zone, after, expected):
    ticks = Cron(expression, zone=zone).next_ticks(utc(after), 2)
    assert [f"{tick:%d %H:%M}" for tick in ticks] == expected


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("@hourly", "0 * * * *"),
        (" @Daily ", "0 0 * * *"),
        ("@weekly", "0 0 * * SUN"),
        ("@monthly", "0 0 1 * *"),
        ("@yearly", "0 0 1 JAN *"),
        ("0 0 * * SAT-SUN", "0 0 * * 6,0"),
        ("0 0 * * mon-sun", "0 0 * * *"),
        ("0 0 * * FRI-TUE/2", "0 0 * * 5,0,2"),
        ("0 0 * * 7-1", "0 0 * * 0,1"),
        ("0 0 * * 7-0", "0 0 * * 0"),
        ("0 22-2,12 * * *", "0 0,1,2,12,22,23 * * *"),
        ("0 0 30-2 NOV-FEB *", "0 0 1,2,30,31 1,2,11,12 *"),
        ("58-1 0 0 * * *", "0,1,58,59 0 0 * * *"),
        ("*/60 */24 * * *", "0 0 * * *"),
        ("5/60 0 L * *", "5 0 L * *"),
    ],
)
def test_other_spellings(written, plain):
    cron, start = Cron(written), utc("1 12:00")
    assert cron.next_ticks(start, 20) == Cron(plain).next_ticks(start, 20)
    assert cron.in_words


@pytest.mark.parametrize(
    ("expression", "ticks_as"),
    [
        ("*/90 * * * *", "0 * * * *"),
        ("*/61 * * * * *", "* * * * *"),
        ("0 */36 * * *", "0 0 * * *"),
        ("0 0 */45 * *", "0 0 1 * *"),
        ("0 0 1 */18 *", "0 0 1 1 *"),
        ("0 0 * * */14", "0 0 * * 0"),
        ("0 0 * * MON/14", "0 0 * * 1"),
        ("5,10-20/30 * * * *", "5,10 * * * *"),
        ("30/45 * * * *", "30 * * * *"),
    ],
)
def test_a_step_past_its_range_is_refused_but_a_stored_one_keeps_its_ticks(expression, ticks_as):
    with pytest.raises(ValueError, match="is longer than its range"):
        Cron(expression)
    stored, start = Cron.stored(expression, "UTC"), utc("1 12:00")
    assert stored.next_ticks(start, 9) == Cron(ticks_as, zone="UTC").next_ticks(start, 9)


@pytest.mark.parametrize(
    "expression",
    ["@reboot", "", "* * * *", "*/0 * * * *", "0 25-2 * * *", "0 22-2/0 * * *", "0 22-2/9 * * *"],
)
def test_what_is_still_refused(expression):
    with pytest.raises(ValueError, match="is not a cron expression"):
        Cron(expression)
