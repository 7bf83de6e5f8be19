"""Fanning out child jobs, and adding up their results"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import DBOS
from benchmarks.drain import drain
from benchmarks.lab import check
from benchmarks.sections.kinds import DBOS_AT_ONCE

PARENT = "FROM batch_jobs WHERE type = 'fan_out' AND status = 'COMPLETED'"
OURS, THEIRS = "batchmeta, `run.jobs`", "DBOS, a workflow that enqueues workflows"


def ours(lab):
    count = lab.scaled(10_000)
    with lab.database() as database:
        database.batch("enqueue", "fan_out", f"count={count}")
        parents = drain(database, 1, finished=f"SELECT count(*) {PARENT}")["rate"]
        check("The sum", database.value(f"SELECT result {PARENT}"), count * (count - 1))
    return {"rate": parents * count}


def theirs(lab):
    count = lab.scaled(1000)
    with lab.database(DBOS) as database:
        seconds, total = database.call("fan_out", count, DBOS_AT_ONCE)
    check("The sum", total, count * (count - 1))
    return {"rate": count / seconds}


def run(lab):
    found = lab.medians({OURS: partial(ours, lab), THEIRS: partial(theirs, lab)})
    rate, peer = found[OURS]["rate"], found[THEIRS]["rate"]
    report.table(
        ["From the parent's start to its end", "Children/s", "Ratio", "Target", ""],
        [
            [THEIRS, f"{peer:,.0f}", "", "", ""],
            [OURS, f"{rate:,.0f}", *report.at_least(rate / peer, 5)],
        ],
    )
