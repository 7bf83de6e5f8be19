"""Each kind of job"""

import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, CELERY, DBOS, PGQUEUER, RELEASE, RELEASED
from benchmarks.drain import drain
from benchmarks.lab import Invalid, check
from benchmarks.sections.drain import trial
from tests.support.postgres import free_port

PLAIN = "Plain no-op"
ON_REDIS = "Celery on Redis, two processes, `acks_late`"
ON_A_LOOP = "pgqueuer, 1,000 at once that sleep 200 ms"
OLD_PLAIN, OLD_BATCH = f"Plain no-op, {RELEASE}", f"A batch job with one empty step, {RELEASE}"
CELERY_PREFETCH = 64
DBOS_AT_ONCE = 64


def tasks(lab, count):
    count = lab.scaled(count)
    with lab.database() as database:
        database.call("fill_tasks", count)
        return drain(database, count)


@contextmanager
def redis(lab):
    if not shutil.which("redis-server"):
        raise Invalid("The peers on Redis need redis-server on the PATH.")
    port = str(free_port())
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with subprocess.Popen(command, cwd=lab.scratch, stdout=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stdout if "Ready to accept" in line)
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.kill()


def celery(lab, count):
    count = lab.scaled(count)
    with redis(lab) as url, lab.database(CELERY) as database:
        database.call("fill", url, count)
        with database.worker(url, CELERY_PREFETCH):
            rate, run = database.call("watch", url, count)
    check("Tasks run", run, count)
    return {"rate": rate}


def dbos(lab, count):
    count = lab.scaled(count)
    with lab.database(DBOS) as database:
        seconds = database.call("drain", count, DBOS_AT_ONCE)
        check("Finished workflows", database.value(DBOS.finished), count)
    return {"rate": count / seconds}


def ours(job, count, *arguments):
    return lambda lab: trial(lab, BATCHMETA, job, count, *arguments)


# How to measure, and what it is compared with.
TRIALS = {
    PLAIN: (ours("noop", 20_000), (OLD_PLAIN, RELEASE, 1)),
    "`atomic=True`": (ours("atomic", 4000), (ON_REDIS, "Celery", 1)),
    "`atomic=True`, one ORM insert": (ours("atomic_insert", 3000), None),
    "A concurrency key, all different": (ours("keyed", 5000), (ON_REDIS, "Celery", 1)),
    "A Django `@task`": (partial(tasks, count=10_000), (PLAIN, "the plain job", 0.7)),
    "`async def` that sleeps 200 ms, `--async-jobs 1000`": (
        ours("waiting", 15_000, "--async-jobs", "1000"),
        (ON_A_LOOP, "pgqueuer", 0.8),
    ),
    "A batch job with one empty step": (ours("one_step", 500), (OLD_BATCH, RELEASE, 1)),
    ON_REDIS: (partial(celery, count=4000), None),
    "DBOS, an empty workflow": (partial(dbos, count=1000), None),
    OLD_PLAIN: (lambda lab: trial(lab, RELEASED, "noop", 20_000), None),
    OLD_BATCH: (lambda lab: trial(lab, RELEASED, "one_step", 200), None),
    ON_A_LOOP: (lambda lab: trial(lab, PGQUEUER, "waiting", 15_000, 100, 1000), None),
}


def run(lab):
    found = lab.medians({name: partial(measure, lab) for name, (measure, _) in TRIALS.items()})
    rows = []
    for name, (_, comparison) in TRIALS.items():
        rate, cells = found[name]["rate"], ["", "", "", ""]
        if comparison:
            baseline, label, target = comparison
            cells = [label, *report.at_least(rate / found[baseline]["rate"], target)]
        rows.append([name, f"{rate:,.0f}", *cells])
    report.table(["One worker", "Jobs/s", "Against", "Ratio", "Target", ""], rows)
