"""Importing a CSV file, against Spring Batch"""

from functools import partial

from benchmarks import report
from benchmarks.sections import csv
from benchmarks.shop import trades
from tests.interop.spring import NEEDS, RELEASES, Spring, installed

SPRING = f"Spring Batch {RELEASES[6][0]}, `FlatFileItemReader` and `JdbcBatchItemWriter`"
SPRING += ", chunks of 1,000"
ROWS = 200_000
WARM_UPS = 3
TARGETS = {csv.TYPED: 1, csv.RAW: 2}


def in_java(spring, database, path):
    """Return the seconds from the job's launch to its end, and the JVM's CPU seconds."""
    load = partial(spring.load, table="shop_trade", columns=trades.COLUMNS, chunk_size=1000)
    spring.connect(database.url)
    # This fills the pool of connections, and prepares their statements.
    load(job="warm-up", file=trades.write(path.with_name("warm-up.csv"), 5000))
    database.execute("TRUNCATE shop_trade")
    database.settle()
    execution = load(job="import_trades", file=path)
    spring.disconnect()
    return execution["seconds"], execution["cpu_seconds"]


def run(lab):
    if not installed():
        print(f"\nNot measured. {NEEDS}")
        return
    with Spring() as spring:
        loads = {
            SPRING: partial(in_java, spring),
            csv.TYPED: csv.as_typed,
            csv.RAW: csv.in_a_worker,
        }
        trials = {name: partial(csv.trial, lab, load, None, ROWS) for name, load in loads.items()}
        # One JVM does every round, so it is timed after its compiler has done its work.
        for _ in range(WARM_UPS):
            trials[SPRING]()
        found = lab.medians(trials)
    rows = []
    for name, figures in found.items():
        rate, cpu = figures.values()
        ratio = rate / found[SPRING]["rate"]
        against = report.at_least(ratio, TARGETS[name]) if name in TARGETS else [""] * 3
        rows.append([name, f"{rate:,.0f}", f"{cpu:.1f}", *against])
    report.table(["", "Rows/s", "Client CPU, µs a row", "Ratio", "Target", ""], rows)
