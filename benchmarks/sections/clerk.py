"""From a click in the admin to its result, on each kind of database"""

import json
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack

import psutil

from benchmarks import report
from benchmarks.contenders import ROOT
from benchmarks.lab import BATCH, family
from tests.support.mysql import MySQL

SMALL, LARGE = 20, 50_000
SMALL_ROUNDS = 5


def on_the_example_site(lab, url):
    site = {"DJANGO_SETTINGS_MODULE": "project.settings", "DATABASE_URL": url}
    where = {"cwd": ROOT, "env": os.environ | site | {"VAR_DIR": str(lab.scratch)}}
    subprocess.check_output([sys.executable, "manage.py", "migrate"], **where)
    worker = psutil.Popen([*BATCH, "worker"], stderr=subprocess.DEVNULL, **where)
    try:
        # The first file pays for the imports of a process that has just started.
        sizes = json.dumps([SMALL] * (1 + SMALL_ROUNDS) + [lab.scaled(LARGE)])
        command = [sys.executable, "-m", "benchmarks.drivers", "clerk", "work_through", sizes]
        _, *small, large = json.loads(subprocess.check_output(command, **where))
    finally:
        for process in family(worker):
            process.kill()
        worker.wait()
    return {step: statistics.median(each[step] for each in small) for step in large}, large


def run(lab):
    rows = []
    with ExitStack() as stack:
        urls = {"PostgreSQL": lab.server.url, "SQLite": f"sqlite:///{lab.scratch}/clerk.sqlite3"}
        if MySQL.program():
            urls["MySQL"] = stack.enter_context(MySQL(durable=True)).url
        for name, url in urls.items():
            found = on_the_example_site(lab, url)
            for size, seconds in zip((SMALL, lab.scaled(LARGE)), found, strict=True):
                rows.append([f"{name}, {size:,} rows", *(f"{s:.2f}" for s in seconds.values())])
    report.table(["Seconds", *seconds], rows)
