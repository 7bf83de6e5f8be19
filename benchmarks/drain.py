"""Times a worker from its first claim until the database shows the jobs finished."""

import time

from benchmarks.lab import cpu_seconds, family

WAITING = "SELECT count(*) FROM pg_locks WHERE relation = %s::regclass AND NOT granted"


def drain(database, count, *arguments, finished=None, processes=1):
    """Start-up is left out for all alike: the table is locked until the worker waits for it."""
    table = database.contender.table
    database.settle()
    with database.connect() as gate:
        gate.execute(f"BEGIN; LOCK TABLE {table} IN EXCLUSIVE MODE")
        with database.worker(*arguments) as worker:
            database.wait_for(lambda: database.value(WAITING, table) >= processes)
            before = cpu_seconds(family(worker)), cpu_seconds(database.backends())
            gate.execute("COMMIT")
            done, seconds = watch(database, count, finished)
            after = cpu_seconds(family(worker)), cpu_seconds(database.backends())
    return {
        "rate": done / seconds,
        "worker µs": (after[0] - before[0]) / done * 1e6,
        "server µs": (after[1] - before[1]) / done * 1e6,
    }


def watch(database, count, finished=None):
    """Wait for at least `count` finished jobs. Return how many there are, and the seconds."""
    began = time.perf_counter()
    done = seconds = 0

    def look():
        nonlocal done, seconds
        seconds = time.perf_counter() - began
        done = database.value(finished or database.contender.finished)
        return done >= count

    def pause():
        # Counting takes time from the worker, so it is done often only near the end.
        left = seconds * (count - done) / max(done, 1)
        return max(0.005, min(left / 3, max(seconds / 2, 0.1)))

    database.wait_for(look, pause)
    return done, seconds
