"""Jobs behind and beside backlogs"""

from bisect import bisect_left
from contextlib import ExitStack
from functools import partial

from benchmarks import report
from benchmarks.drain import drain
from benchmarks.lab import Invalid, check
from benchmarks.sections.growth import FINISHED, HOLDER, KEYED, OTHER, multiply

RATES = (10, 100, 1000)
SECONDS = 6
BACKLOG = 100_000
DUE = {"gate": "'DELAYED'", "not_before": "now()"}
HOURLY = {"rate_key": "'hourly'", "rate_limit": "1", "rate_period": "3600"}

# The SQL for the rows of a backlog, and the options of the job that comes after it.
LATECOMERS = {
    "A tenant's first job, behind {:,} of another tenant's": (
        {"type": "'nap'", "gate": "'FAIR'", "fair_key": "'big'"},
        {"fair_key": "small"},
    ),
    "A job on another key, behind {:,} that have just come due on one key": (
        KEYED | DUE,
        {"concurrency_key": "other"},
    ),
}
WAITING = {
    "nothing": None,
    "for a concurrency key": KEYED | {"gate": "'BLOCKED'"},
    "for a rate": OTHER | HOURLY | {"gate": "'THROTTLED'"},
    "for a rate of their own": OTHER | HOURLY | {"gate": "'THROTTLED'", "rate_key": "fresh::text"},
    "with a fair key, on a paused queue": OTHER
    | {"gate": "'FAIR'", "fair_key": "'big'", "queue": "'paused'"},
}
# Each of those rates has had its one start of the hour.
USED_UP = """
    INSERT INTO batch_rate_windows (key, admitted, started, last_turns, due_at)
    SELECT DISTINCT rate_key, '{}'::jsonb,
           jsonb_build_array(jsonb_build_array(extract(epoch FROM now()) + 3600, 1)),
           '[]'::jsonb, now() + interval '1 hour'
    FROM batch_jobs WHERE gate = 'THROTTLED'
"""


def times(database):
    return sorted(map(float, database.output.read_text().split()))


def with_pattern(database):
    database.call("fill", "noop", 1)
    database.execute("CREATE TEMP TABLE pattern AS TABLE batch_jobs; DELETE FROM batch_jobs")
    return database


def reached(lab, limit):
    """Two processes share the rate. The jobs note their own starts."""
    count = limit * max(lab.scaled(SECONDS), 3)
    with lab.database() as database:
        database.call("fill_with", "tell_time", count, {"rate": {"limit": limit}})
        with database.worker("--processes", "2"):
            database.wait_for(lambda: len(times(database)) >= count, lambda: 0.5)
        starts = times(database)
    check("Starts", len(starts), count)
    most = max(bisect_left(starts, start + 1) - number for number, start in enumerate(starts))
    if most > limit:
        raise Invalid(f"{most} jobs started in one second, and the rate is {limit}.")
    # From the first start of the second window, when both processes are up, to that of the last.
    return {"rate": (count - 2 * limit) / (starts[-limit] - starts[limit]), "most": most}


def latecomer(lab, backlog, options):
    with lab.database() as database, database.worker():
        database.call("ping", 1)
        database.wait_for(lambda: database.value(database.contender.finished))
        database.execute("CREATE TEMP TABLE pattern AS TABLE batch_jobs")
        fresh = {"status": "'QUEUED'", "payload": """'{"number": 1}'""", "queued_at": "now()"}
        multiply(database, lab.scaled(BACKLOG), fresh | backlog)
        database.call("ping_with", options)
        database.wait_for(lambda: len(times(database)) == 2)
        return {"seconds": float(database.output.read_text().split()[-1])}


def among_tenants(lab, tenants):
    count = lab.scaled(20_000)
    with lab.database() as database:
        database.call("fill_with", "noop", count, {}, tenants)
        return drain(database, count - count % max(tenants, 1))


def beside(lab, database):
    count = lab.scaled(20_000)
    multiply(database, count, {})
    figures = drain(database, count, finished=FINISHED)
    if database.value("SELECT count(*) FROM shop_note"):
        raise Invalid("Jobs ran that should have waited.")
    database.execute("DELETE FROM batch_jobs WHERE type = 'noop'")
    return figures


def show_rates(lab):
    found = lab.medians({limit: partial(reached, lab, limit) for limit in RATES})
    report.table(
        ["Two processes", "Most in any second", "Starts/s", "Ratio", "Target", ""],
        [
            [
                f"`Rate({limit})`",
                f"{of['most']:,.0f}",
                f"{of['rate']:,.1f}",
                *report.at_least(of["rate"] / limit, 0.9),
            ]
            for limit, of in found.items()
        ],
    )


def show_latecomers(lab):
    count = lab.scaled(BACKLOG)
    trials = {name.format(count): partial(latecomer, lab, *of) for name, of in LATECOMERS.items()}
    report.table(
        ["From enqueue to start", "Seconds", "Target", ""],
        [
            [name, f"{of['seconds']:.2f}", "at most 1", report.verdict(of["seconds"] <= 1)]
            for name, of in lab.medians(trials).items()
        ],
    )


def show_tenants(lab):
    names = {0: "No fair key", 1: "A lone tenant", 100: "100 tenants"}
    found = lab.medians({name: partial(among_tenants, lab, n) for n, name in names.items()})
    plain = found[names[0]]["rate"]
    report.table(
        ["No-op jobs", "Jobs/s", "Ratio", "Target", ""],
        [
            [name, f"{of['rate']:,.0f}", *report.at_least(of["rate"] / plain, 0.5)]
            if name != names[0]
            else [name, f"{plain:,.0f}", "", "", ""]
            for name, of in found.items()
        ],
    )


def show_waiting(lab):
    with ExitStack() as stack:
        trials = {}
        for name, changes in WAITING.items():
            database = with_pattern(stack.enter_context(lab.database()))
            database.batch("pause", "paused")
            if changes:
                multiply(database, 1, HOLDER)
                multiply(database, lab.scaled(BACKLOG), changes)
                database.execute(USED_UP)
            label = f"{lab.scaled(BACKLOG):,} {name}" if changes else name.capitalize()
            trials[label] = partial(beside, lab, database)
        (name, alone), *others = ((k, found["rate"]) for k, found in lab.medians(trials).items())
    report.table(
        ["Waiting beside no-op jobs", "Jobs/s", "Ratio", "Target", ""],
        [
            [name, f"{alone:,.0f}", "", "", ""],
            *([name, f"{rate:,.0f}", *report.at_least(rate / alone, 0.8)] for name, rate in others),
        ],
    )


def run(lab):
    for show in (show_latecomers, show_waiting):
        show(lab)
