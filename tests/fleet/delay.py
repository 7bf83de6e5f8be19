"""The benchmarks' drain and import, with the database 2 ms away. Its files are in memory."""

import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from benchmarks.drain import drain
from benchmarks.drivers import timed
from benchmarks.lab import Lab, check
from benchmarks.report import table
from benchmarks.sections.csv import DURATION
from benchmarks.shop import trades
from tests.fleet import servers

# The proxy takes processor time too, so it is also measured with no delay.
DIRECT, DELAYED = "Direct", "With 2 ms added"
PROXIES = {"Through the proxy": (5432, 0), DELAYED: (5433, 2)}
# Starting processes takes most of this part's time.
UNSUPERVISED = "--processes=0"


def jobs(name, count, threads=4):
    def trial(lab, database):
        database.call("fill", name, total := lab.scaled(count))
        return drain(database, total, UNSUPERVISED, f"--threads={threads}")["rate"]

    return trial


def rows(count, chunk_size):
    def trial(lab, database):
        total = lab.scaled(count)
        if not (path := lab.scratch / f"{total}.csv").exists():
            trades.write(path, total)
        size = [f"chunk_size={chunk_size}"] if chunk_size else []
        database.batch("enqueue", "import_trades", f"file={path}", *size)
        drain(database, 1, UNSUPERVISED)
        check("Correct rows", database.value(trades.CORRECT), total)
        return total / database.value(DURATION)

    return trial


SHORT = {
    "No-op jobs a second": jobs("noop", 10_000),
    "Imported rows a second, chunks of 1,000": rows(100_000, 1000),
}
FULL = SHORT | {
    "The same, chunks that size themselves": rows(300_000, None),
    "`atomic=True` jobs a second, one insert each": jobs("atomic_insert", 600),
    "The same, `--threads 16`": jobs("atomic_insert", 600, threads=16),
}


def measure(network, short):
    server, proxy = servers.Postgres(network.add("distant")), network.add("proxy")
    routes = {DIRECT: server.host.address}
    for title, (port, delay) in PROXIES.items():
        if delay or not short:
            command = (sys.executable, "-m", "tests.fleet.proxy", proxy.address, port)
            proxy.start(*command, server.host.address, delay)
            routes[title] = f"{proxy.address}:{port}"
    server.create()
    for route in list(routes.values())[1:]:
        proxy.wait_for_port(int(route.partition(":")[2]))

    trips = {title: _round_trip(route) for title, route in routes.items()}
    check("The delay is 2 ms at least", trips[DELAYED] >= 2, True)
    lines = [["Round trip, ms", *(f"{trip:.2f}" for trip in trips.values()), ""]]
    with closing(Lab(server, Path(tempfile.mkdtemp()), 1, 0.1 if short else 1)) as lab:
        for name, trial in (SHORT if short else FULL).items():
            rates = {title: _rate(lab, trial, route) for title, route in routes.items()}
            ratio = f"{rates[DELAYED] / rates[DIRECT]:.2f}x"
            lines.append([name, *(f"{rate:,.0f}" for rate in rates.values()), ratio])
    table(["One worker", *routes, "Of direct"], lines)


def _rate(lab, trial, route):
    with lab.database() as database:
        database.worker_url = f"postgres://batchmeta@{route}/{database.name}"
        return trial(lab, database)


def _round_trip(route):
    with psycopg.connect(f"postgres://batchmeta@{route}/postgres", autocommit=True) as connection:
        trips = (timed(lambda: connection.execute("SELECT")) for _ in range(100))
        return 1000 * statistics.median(trips)
