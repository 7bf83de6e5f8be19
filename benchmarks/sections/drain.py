"""Draining a queue"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, PGQUEUER, PROCRASTINATE, TASKS_DB
from benchmarks.drain import drain
from benchmarks.lab import check

NOOP, INSERT = "batchmeta, sync no-op", "batchmeta, one ORM insert"

# The queue, the job, how many, and the worker's batch size or concurrency.
TRIALS = {
    NOOP: (BATCHMETA, "noop", 20_000),
    "pgqueuer, sync no-op in a thread, batch 100": (PGQUEUER, "noop", 10_000, 100),
    "pgqueuer, async no-op, batch 100": (PGQUEUER, "async_noop", 20_000, 100),
    "pgqueuer, async no-op, batch 1,000": (PGQUEUER, "async_noop", 20_000, 1000),
    "procrastinate, sync no-op, concurrency 4": (PROCRASTINATE, "noop", 1000, 4),
    "django-tasks-db, sync no-op": (TASKS_DB, "noop", 400),
    INSERT: (BATCHMETA, "insert", 4000),
    "pgqueuer, one ORM insert in a thread, batch 1,000": (PGQUEUER, "insert", 4000, 1000),
}
TARGETS = [None, (NOOP, 1.5), (NOOP, 1), (NOOP, 1), (NOOP, 15), (NOOP, 15), None, (INSERT, 1.3)]


def check_notes(database, count):
    notes = database.execute("SELECT count(*), count(DISTINCT number) FROM shop_note")
    check("Rows, and distinct rows", notes.fetchone(), (count, count))


def trial(lab, contender, job, count, *arguments, processes=1):
    count = lab.scaled(count)
    with lab.database(contender) as database:
        database.call("fill", job, count)
        figures = drain(database, count, *arguments, processes=processes)
        check("Finished jobs", database.value(contender.finished), count)
        if job.endswith("insert"):
            check_notes(database, count)
    return figures


def run(lab):
    found = lab.medians({name: partial(trial, lab, *how) for name, how in TRIALS.items()})
    rows = []
    for (name, figures), target in zip(found.items(), TARGETS, strict=True):
        comparison = ["", "", ""]
        if target:
            comparison = report.at_least(found[target[0]]["rate"] / figures["rate"], target[1])
        rows.append([name, *(f"{value:,.0f}" for value in figures.values()), *comparison])
    cost = ["Worker CPU, µs a job", "Server CPU, µs a job"]
    report.table(["One worker process", "Jobs/s", *cost, "batchmeta's ratio", "Target", ""], rows)
