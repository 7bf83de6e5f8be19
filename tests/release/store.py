"""Store a database with jobs in every state, for later versions to open: see test_stored.py.

Run `python -m tests.release.store` once for each release that changes what is stored.
"""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from batchmeta import __version__
from tests.support import postgres

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
NUMBERS = [1, "two", 2, 3, 4, 5, 6]
QUEUE = """
from batchmeta import operations, signals, testing
from tests.release.shop.jobs import parted, sell

sell.using(idempotency_key="sold").enqueue(tag="done", number=1)
sell.enqueue(tag="retried", number=5)
parted.enqueue()
operations.cancel(sell.enqueue(tag="cancelled").job_id)
sell.using(run_after=60).enqueue(tag="delayed")
for number in (1, 2):
    sell.using(concurrency_key="k", queue="slow", priority=-1).enqueue(tag="keyed", number=number)

signals.before_step.connect(lambda **_: operations.pause("slow"), weak=False)
from django.core.management import call_command
call_command("batch", "worker", "--burst", "--threads=1")
"""


def manage(directory, url, *arguments, **environment):
    """Run a command of the shop's site, with its files in `directory`."""
    site = {"DJANGO_SETTINGS_MODULE": "tests.release.shop.settings", "DATABASE_URL": url}
    return subprocess.run(
        [sys.executable, "-m", "django", *arguments],
        cwd=directory,
        env={**os.environ, **site, "PYTHONPATH": str(ROOT), **environment},
        capture_output=True,
        text=True,
        timeout=90,
    )


def fill(directory, url):
    def expect(status, *arguments, fault=""):
        finished = manage(directory, url, *arguments, FAULT=fault)
        assert finished.returncode == status, finished.stderr

    directory.mkdir(parents=True)
    (directory / "in.csv").write_text("".join(f"{n}\n" for n in ["number", *NUMBERS]))
    (directory / "in.jsonl").write_text("".join(f'{{"number": "{n}"}}\n' for n in NUMBERS))
    expect(0, "migrate", "--run-syncdb")
    expect(0, "batch", "run", "load", "tag=completed", "file=in.csv")
    expect(1, "batch", "run", "load", "tag=failed", "file=in.csv", fault="raise")
    expect(1, "batch", "run", "copy", fault="raise")
    expect(0, "shell", "--no-imports", "-c", QUEUE, fault="raise")
    expect(9, "batch", "run", "load", "tag=running", "file=in.jsonl", fault="die")
    expect(0, "batch", "enqueue", "load", "tag=queued", "file=in.csv")


def write(directory, dump):
    # Tracebacks and worker ids tell where this ran.
    dump = re.sub(r'File "[^"]*/(?=site-packages/)', 'File "', dump).replace(f"{ROOT}/", "")
    dump = re.sub(r"'[\w.-]+(:[0-9a-f]{12}')", r"'host\1", dump)
    (directory / "dump.sql").write_text(dump)


def main():
    directory = HERE / "stored" / __version__ / "sqlite"
    fill(directory, "sqlite:///db.sqlite3")
    with closing(sqlite3.connect(directory / "db.sqlite3")) as database:
        write(directory, "\n".join(["PRAGMA foreign_keys=OFF;", *database.iterdump(), ""]))
    (directory / "db.sqlite3").unlink()

    directory = directory.with_name("postgresql")
    with postgres.Postgres() as server:
        fill(directory, server.url)
        command = [postgres.binaries() / "pg_dump", "--inserts", "--no-owner", server.url]
        dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    write(
        directory, re.sub(r"^(--|\\|SET |SELECT pg_catalog.set_config|$).*\n", "", dump, flags=re.M)
    )


if __name__ == "__main__":
    main()
