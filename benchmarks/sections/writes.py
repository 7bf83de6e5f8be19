"""Jobs that write a row, fair keys and rates"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, DBOS, PGQUEUER, PROCRASTINATE, TASKS_DB, on_redis
from benchmarks.drain import drain
from benchmarks.lab import check
from benchmarks.sections import limits
from benchmarks.sections.drain import check_notes, trial
from benchmarks.sections.kinds import CELERY_PREFETCH, DBOS_AT_ONCE, redis

THREADS = 4


def through_redis(lab, driver, count, at_once, *arguments):
    """The clock starts once `at_once` jobs wait to insert their row, and stops at the last row."""
    count = max(lab.scaled(count), at_once)
    with redis(lab) as url, lab.database(on_redis(driver), REDIS_URL=url) as database:
        database.call("fill", count)
        figures = drain(database, count, *arguments, processes=at_once)
        check_notes(database, count)
    return figures


def in_two_processes(lab, job, count):
    return trial(lab, BATCHMETA, job, count, "--processes", "2", processes=2)


def with_no_worker(lab, count, atomic):
    count = lab.scaled(count)
    with lab.database() as database:
        database.call("fill", "insert", count)
        database.settle()
        seconds = database.call("insert_alone", count, THREADS, atomic)
        check("Finished jobs", database.value(BATCHMETA.finished), count if atomic else 0)
        check_notes(database, count)
    return {"rate": count / seconds}


def dbos(lab, count):
    count = lab.scaled(count)
    with lab.database(DBOS) as database:
        seconds = database.call("drain", count, DBOS_AT_ONCE, "insert")
        check("Finished workflows", database.value(DBOS.finished), count)
        check_notes(database, count)
    return {"rate": count / seconds}


# The function that measures, and its arguments.
OURS = {
    "batchmeta": (trial, BATCHMETA, "insert", 6000),
    "batchmeta, `atomic=True`": (trial, BATCHMETA, "atomic_insert", 3000),
    "batchmeta, two processes": (in_two_processes, "insert", 6000),
    "batchmeta, `atomic=True`, two processes": (in_two_processes, "atomic_insert", 3000),
    "The inserts alone, on four threads": (with_no_worker, 6000, False),
    "The same, each in `atomic()` with an update of its job": (with_no_worker, 3000, True),
}
TARGETS = [1.6, 0.9, None, None, None, None]
PEERS = {
    "Huey on Redis, two processes": (through_redis, "huey", 4000, 2),
    "Dramatiq on Redis, two processes": (
        *(through_redis, "dramatiq", 4000),
        *(2 * THREADS, THREADS),
    ),
    "Celery on Redis, two processes": (through_redis, "celery_django", 1000, 2, CELERY_PREFETCH),
    "pgqueuer, in a thread, batch 1,000": (trial, PGQUEUER, "insert", 4000, 1000),
    "DBOS": (dbos, 600),
    "procrastinate, concurrency 4": (trial, PROCRASTINATE, "insert", 500, 4),
    "django-tasks-db": (trial, TASKS_DB, "insert", 300),
}


def show_peers(lab):
    trials = {name: partial(measure, lab, *how) for name, (measure, *how) in (OURS | PEERS).items()}
    found, rows = lab.medians(trials), []
    best = max(found[name]["rate"] for name in PEERS)
    targets = dict(zip(OURS, TARGETS, strict=True))
    for name, figures in found.items():
        ratio, target = figures["rate"] / best, targets.get(name)
        costs = (
            f"{figures[key]:,.0f}" if key in figures else ""
            for key in ("rate", "worker µs", "server µs")
        )
        verdict = report.at_least(ratio, target) if target else (f"{ratio:.2f}x", "", "")
        rows.append([name, *costs, *verdict])
    cost = ["Worker CPU, µs a job", "PostgreSQL's CPU, µs a job"]
    report.table(["One ORM insert", "Jobs/s", *cost, "To the best peer", "Target", ""], rows)


def run(lab):
    for show in (show_peers, limits.show_tenants, limits.show_rates):
        show(lab)
