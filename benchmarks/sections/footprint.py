"""What workers and their history take of one server"""

from benchmarks import report
from benchmarks.drain import drain
from benchmarks.lab import check

CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend'
      AND pid <> pg_backend_pid()
"""
SIZES = """
    SELECT sum(pg_table_size(relid))::float, sum(pg_indexes_size(relid))::float
    FROM pg_stat_user_tables WHERE relname LIKE 'batch\\_%'
"""
FINISHED = "SELECT count(*) FROM batch_jobs WHERE status = 'COMPLETED'"
# The job that keeps the worker busy, how many there are, and the worker's options.
WORKERS = {
    "Idle": ("noop", 1, []),
    "Four threads": ("nap_and_insert", 400, []),
    "16 threads": ("nap_and_insert", 1600, ["--threads=16"]),
    "Two processes of four threads": ("nap_and_insert", 800, ["--processes=2"]),
}
HISTORIES = {
    "A plain job": ("noop", 50_000),
    "A batch job with one step": ("one_step", 2000),
}


def connections(lab, job, count, options):
    with lab.database() as database:
        database.call("fill", job, count)
        seen = []

        def is_done():
            seen.append(database.value(CONNECTIONS))
            return database.value(FINISHED) == count and seen[-1]

        with database.worker(*options):
            database.wait_for(is_done, lambda: 0.1)
    return max(seen)


def growth(lab, job, count):
    """Yield each stage, with the bytes of tables and of indexes for each of `count` jobs."""
    with lab.database() as database:
        empty = database.execute(SIZES).fetchone()

        def sizes():
            now = database.execute(SIZES).fetchone()
            return [(size - before) / count for size, before in zip(now, empty, strict=True)]

        def run_jobs():
            database.call("fill", job, count)
            drain(database, count)

        def prune():
            database.batch("prune", "--older-than", "0s")
            check("Jobs after pruning", database.value(FINISHED), 0)

        # Only the stages vacuum, or the figures would depend on when autovacuum came by.
        for (table,) in database.execute("SELECT relname FROM pg_stat_user_tables").fetchall():
            database.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        run_jobs()
        yield "Finished", sizes()
        database.execute("VACUUM")
        yield "Vacuumed", sizes()
        prune()
        yield "Pruned", sizes()
        database.execute("VACUUM")
        yield "Pruned and vacuumed", sizes()
        run_jobs()
        yield "As many again, finished", sizes()
        database.execute("VACUUM FULL")
        yield "Those, packed by `VACUUM FULL`", sizes()


def run(lab):
    report.table(
        ["One `batch worker`", "Most connections"],
        [[name, connections(lab, *load)] for name, load in WORKERS.items()],
    )
    found = [dict(growth(lab, job, lab.scaled(count))) for job, count in HISTORIES.values()]
    report.table(
        ["Bytes for each, in tables + indexes", *HISTORIES],
        [
            [stage, *("{:,.0f} + {:,.0f}".format(*each[stage]) for each in found)]
            for stage in found[0]
        ],
    )
