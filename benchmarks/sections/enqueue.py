"""Enqueueing"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, PGQUEUER
from benchmarks.lab import check


def trial(lab, contender):
    single, bulk = lab.scaled(2000), lab.scaled(20_000)
    with lab.database(contender) as database:
        database.settle()
        # pgqueuer's statements always are prepared.
        prepared = "enqueue_prepared" if contender is BATCHMETA else "enqueue"
        rates = {
            "One at a time, each committed": single / database.call("enqueue", single),
            "The same, with prepared statements": single / database.call(prepared, single),
            "In bulk": bulk / database.call("fill", "noop", bulk),
        }
        check("Jobs", database.value(f"SELECT count(*) FROM {contender.table}"), 2 * single + bulk)
    return rates


def run(lab):
    trials = {each.driver: partial(trial, lab, each) for each in (BATCHMETA, PGQUEUER)}
    ours, theirs = lab.medians(trials).values()
    report.table(
        ["Jobs/s", "batchmeta", "pgqueuer", "Ratio", "Target", ""],
        [
            [how, f"{rate:,.0f}", f"{theirs[how]:,.0f}", *report.at_least(rate / theirs[how], 1)]
            for how, rate in ours.items()
        ],
    )
