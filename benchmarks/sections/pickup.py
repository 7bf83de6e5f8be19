"""Pick-up on an idle worker"""

import statistics
from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, PGQUEUER
from benchmarks.lab import check

WARM_UP = 10


def trial(lab, contender, *arguments):
    count = max(lab.scaled(300), 20)
    with lab.database(contender) as database, database.worker(*arguments):
        # The first job shows that the worker is up, and the next few open the connections.
        database.call("ping", 1)
        database.wait_for(lambda: database.value(contender.finished))
        database.call("ping", WARM_UP + count)
        database.wait_for(lambda: database.value(contender.finished) > WARM_UP + count)
        delays = [1000 * float(line) for line in database.output.read_text().split()]
    check("Jobs that ran", len(delays), 1 + WARM_UP + count)
    percentiles = statistics.quantiles(delays[-count:], n=100, method="inclusive")
    return {"p50": percentiles[49], "p99": percentiles[98]}


def run(lab):
    ours, theirs = lab.medians(
        {"batchmeta": partial(trial, lab, BATCHMETA), "pgqueuer": partial(trial, lab, PGQUEUER, 10)}
    ).values()
    report.table(
        ["From enqueue to start", "batchmeta", "pgqueuer", "Ratio", "Target", ""],
        [
            [
                name,
                f"{ms:.1f} ms",
                f"{theirs[name]:.1f} ms",
                *report.at_most(ms / theirs[name], 1.2),
            ]
            for name, ms in ours.items()
        ],
    )
