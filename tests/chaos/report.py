"""Prints the results as Markdown."""

import math
import os
import sys
from collections import Counter

from django.conf import settings

from benchmarks.report import table
from tests.chaos.faults import FAULTS
from tests.chaos.strikes import MARGIN

BOUND = settings.LEASE + MARGIN
SHOWN = 10


def figures(results):
    """`results` has a result for each column's title."""
    kinds = [Counter(fault.kind for fault in each.hits.elements()) for each in results.values()]

    def row(title, values):
        values = list(values)
        return [title, *(f"{value:,.0f}" for value in (*values, sum(values)))]

    def total(title, measure):
        return row(title, map(measure, results.values()))

    table(
        ["Faults that hit", *results, "Total"],
        [
            *(row(k, (c[k] for c in kinds)) for k in dict.fromkeys(f.kind for f in FAULTS)),
            total("**All faults**", lambda result: result.hits.total()),
            total("**Violations**", lambda result: sum(map(len, result.violations.values()))),
            total("Misses, not counted", lambda result: result.misses),
            total("Jobs accepted", lambda result: result.jobs),
            total("Attempts, with partitions and children", lambda result: result.attempts),
            total("Rows checked", lambda result: result.rows),
            total("Starts under a rate", lambda result: result.starts),
            total("Ticks of edited schedules", lambda result: result.ticks),
            total("Child jobs", lambda result: result.children),
            total("Messages", lambda result: result.messages),
            total("Seconds", lambda result: result.seconds),
        ],
    )
    table(
        [
            "Seconds until work resumed",
            "Faults",
            "Median",
            "90%",
            "99%",
            "Worst",
            f"Over {BOUND} s",
        ],
        [
            [f"{signal}, {title}", *_spread(times)]
            for signal in ("SIGKILL", "SIGSTOP")
            for title, result in results.items()
            if (times := sorted(r.seconds for r in result.resumptions if r.signal == signal))
        ],
    )
    timed = [each for result in results.values() for each in result.resumptions]
    print(
        f"\nOf these {len(timed):,} times, {sum(r.downtime > 0 for r in timed)} leave out a "
        f"shutdown of PostgreSQL, and {sum(r.struck_again for r in timed)} end at the next fault."
    )


def control(result):
    print("\nWith the fence and the limits disabled, and one freeze, these checks fail:\n")
    for check, found in result.violations.items():
        print(f"- `{check}`: {found[0]}")


def conditions(seed, load_at_start):
    print(
        f"\nSeed {seed}, a lease of {settings.LEASE} s, {os.cpu_count()} cores, "
        f"load average {load_at_start:.1f} at the start."
    )


def lateness(result):
    return [
        f"{r.seconds:.1f} s after {r.signal}{r.story}"
        for r in result.resumptions
        if r.seconds > BOUND
    ]


def problems(title, lines):
    print(f"\n{title} ({len(lines)}):", *lines[:SHOWN], sep="\n  ", file=sys.stderr)


def _spread(times):
    ranks = (math.ceil(share * len(times)) - 1 for share in (0.5, 0.9, 0.99, 1))
    return len(times), *(f"{times[rank]:.1f}" for rank in ranks), sum(t > BOUND for t in times)
