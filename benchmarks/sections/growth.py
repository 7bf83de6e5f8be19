"""Draining beside many other rows"""

from contextlib import ExitStack
from functools import partial

from benchmarks import report
from benchmarks.drain import drain
from benchmarks.lab import check

FINISHED = "SELECT count(*) FROM batch_jobs WHERE type = 'noop' AND status = 'COMPLETED'"
UNTOUCHED = "SELECT count(*) FROM batch_jobs WHERE type = 'insert' AND fencing_token = 0"
TOMORROW = "now() + interval '1 day'"
OTHER = {"type": "'insert'"}
KEYED = OTHER | {"concurrency_key": "'busy'"}
HOLDER = KEYED | {"status": "'RUNNING'", "fencing_token": "1", "lease_expires_at": TOMORROW}

# How many rows there are, and the SQL for what sets them apart from a job that is ready.
BALLAST = {
    "other rows": (0, {}),
    "finished": (1_000_000, OTHER | {"status": "'COMPLETED'", "completion_time": "now()"}),
    "waiting": (1_000_000, {}),
    "not yet due, ahead": (100_000, OTHER | {"gate": "'DELAYED'", "not_before": TOMORROW}),
    "blocked on one key, ahead": (100_000, KEYED | {"gate": "'BLOCKED'"}),
}


def multiply(database, count, changes):
    """Copy one enqueued job by SQL, which is quicker than enqueueing."""
    columns = [each.name for each in database.execute("TABLE pattern").description]
    values = {column: column for column in columns if column != "id"}
    values |= {"job_id": "fresh", "root_job_id": "fresh"} | changes
    database.execute(
        f"""
        INSERT INTO batch_jobs ({", ".join(values)}) SELECT {", ".join(values.values())}
        FROM pattern, (
            SELECT (lpad(to_hex(n), 12, '0') || left(md5(random()::text), 20))::uuid AS fresh
            FROM generate_series(1, {count:d}) AS n
        ) AS ids
        """
    )


def trial(lab, database):
    count, untouched = lab.scaled(20_000), database.value(UNTOUCHED)
    multiply(database, count, {})
    figures = drain(database, count, finished=FINISHED)
    check("Other rows that were left alone", database.value(UNTOUCHED), untouched)
    database.execute("DELETE FROM batch_jobs WHERE type = 'noop' AND fencing_token > 0")
    return figures


def run(lab):
    with ExitStack() as stack:
        trials = {}
        for name, (count, changes) in BALLAST.items():
            database = stack.enter_context(lab.database())
            database.call("fill", "noop", 1)
            database.execute(
                "CREATE TEMP TABLE pattern AS TABLE batch_jobs; DELETE FROM batch_jobs"
            )
            if "concurrency_key" in changes:
                multiply(database, 1, HOLDER)
            count = round(count * lab.scale)
            multiply(database, count, changes)
            trials[f"{count:,} {name}"] = partial(trial, lab, database)
        (name, alone), *others = ((k, found["rate"]) for k, found in lab.medians(trials).items())
    report.table(
        ["In the table", "Jobs/s", "Ratio", "Target", ""],
        [
            [name, f"{alone:,.0f}", "", "", ""],
            *([name, f"{rate:,.0f}", *report.at_least(rate / alone, 0.8)] for name, rate in others),
        ],
    )
