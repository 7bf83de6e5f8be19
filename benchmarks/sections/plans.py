"""Query plans"""

import json
import re
import sys
from contextlib import contextmanager

from benchmarks import report
from benchmarks.lab import Invalid, check
from benchmarks.shop import trades

# The server logs the plan that it really used for each statement, whoever sent it.
AUTO_EXPLAIN = {
    "session_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": "0",
    "auto_explain.log_analyze": "on",
    "auto_explain.log_timing": "off",
    "auto_explain.log_format": "json",
}
JUDGED_FROM = 500_000
"""In a smaller table the planner is right to read every row, so a scan shows nothing."""
ENTRY = re.compile(r"duration: ([\d.]+) ms  plan:\n(\t\{.*?\n\t\})", re.DOTALL)
# The seeded rows that are running or in line belong to workers that do not exist.
BUSY = """
    SELECT count(*) FROM batch_jobs WHERE status IN ('QUEUED', 'RETRY_PENDING', 'RUNNING')
    AND coalesce(concurrency_key, '') NOT LIKE 'customer-%'
    AND coalesce(not_before, lease_expires_at, now()) < now() + interval '1 hour'
"""
EXPIRE = """
    UPDATE batch_jobs SET lease_expires_at = now()
    WHERE status = 'RUNNING' AND concurrency_key IS NULL AND execution_id IS NULL
"""


class Plans:
    """The statements that read the queue table, by the work that they were part of."""

    def __init__(self, lab):
        self._lab = lab
        self.found = {}

    @contextmanager
    def of(self, work):
        with self._lab.server_log() as log:
            yield
            entries = [(float(ms), json.loads(plan)) for ms, plan in ENTRY.findall(log.read())]
        self.found[work] = [(ms, plan) for ms, plan in entries if any(scans(plan["Plan"]))]


def scans(node):
    if node.get("Relation Name") == "batch_jobs" and node["Node Type"].endswith("Scan"):
        yield node
    for child in node.get("Plans", ()):
        yield from scans(child)


def rows_read(plan):
    return sum(
        (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
        for node in scans(plan["Plan"])
    )


def is_scan(plan):
    """To walk a tenth of the table through an index is no better."""
    sequential = any(node["Node Type"] == "Seq Scan" for node in scans(plan["Plan"]))
    return sequential or rows_read(plan) > 100_000


def exercise(lab, database, plans):
    def call(verb):
        return database.call(verb, driver="queries")

    def worked_off():
        database.wait_for(lambda: not database.value(BUSY), lambda: 0.2)

    for work, verb in {"Admin pages": "pages", "API routes": "routes"}.items():
        with plans.of(work):
            database.call(verb, 1, 20, driver="web")
    with plans.of("public"):
        names = call("public")
    public = plans.found.pop("public")
    for name in names:
        plans.found[f"`{name}`"] = [e for e in public if f"/* {name} */" in e[1]["Query Text"]]
    with plans.of("`batch status`"):
        database.batch("status")
    with plans.of("Enqueueing with keys"):
        call("keyed")

    file = trades.write(lab.scratch / "trades.csv", 10)
    with database.worker():
        for work, cause in {
            "Poll, claim and completion": lambda: None,
            "Promotion": lambda: call("delayed"),
            "Passing a key": lambda: call("in_line"),
            "Failure and retry": lambda: call("failing"),
            "A batch job": lambda: database.batch("enqueue", "import_trades", f"file={file}"),
            "Partitions": lambda: database.batch("enqueue", "crunch", "partitions=3", "items=1"),
            "Sweep": lambda: check("Expired leases", database.execute(EXPIRE).rowcount > 0, True),
        }.items():
            with plans.of(work):
                cause()
                worked_off()
    with plans.of("`batch prune`"):
        database.batch("prune", "--older-than", "716h")

    with plans.of("control"), database.connect() as connection:
        connection.execute("SELECT count(*) FROM batch_jobs WHERE error = 'no index has this'")
    _, control = plans.found.pop("control")[-1]
    check("A scan made on purpose is seen", is_scan(control), True)


def run(lab):
    plans, jobs = Plans(lab), lab.scaled(1_000_000)
    lab.seeded.configure(AUTO_EXPLAIN)
    exercise(lab, lab.seeded, plans)

    rows, failed, is_judged = [], False, jobs >= JUDGED_FROM
    for work, entries in plans.found.items():
        if not entries:
            raise Invalid(f"No plan was logged for {work}.")
        scanning = [plan["Query Text"] for _, plan in entries if is_scan(plan)]
        if scanning and is_judged:
            failed = True
            print(f"{work} scans the table: {scanning[0][:3000]}", file=sys.stderr)
        most, slowest = max(rows_read(plan) for _, plan in entries), max(ms for ms, _ in entries)
        cells = len(entries), f"{most:,.0f}", f"{slowest:.1f}", len(scanning)
        rows.append([work, *cells, report.verdict(not scanning) if is_judged else "not judged"])
    header = [f"On {jobs:,} rows", "Statements", "Most rows read", "Slowest, ms"]
    report.table([*header, "Scans", ""], rows)
    if not is_judged:
        print(f"\nPlans are judged from {JUDGED_FROM:,} rows. With fewer, a scan may be best.")
    return failed
