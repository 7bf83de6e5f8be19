"""The import of `make demo`, on SQLite"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import report
from benchmarks.contenders import RELEASE, ROOT
from benchmarks.lab import check
from project.atlas.samples import BAD_FREQUENCIES, write_samples

NOW = "This version"
NAVAIDS = 100_000


def trial(lab, root, rows):
    with tempfile.TemporaryDirectory(dir=lab.scratch) as var:
        environment = {k: v for k, v in os.environ.items() if k != "DATABASE_URL"}
        environment |= {"VAR_DIR": var, "DJANGO_SETTINGS_MODULE": "project.settings"}

        def manage(*arguments):
            command = [sys.executable, "manage.py", *arguments]
            return subprocess.check_output(command, cwd=root, env=environment)

        manage("migrate", "--verbosity=0")
        manage("batch", "run", "import_atlas", f"directory={lab.scratch / 'atlas'}")
        [execution] = json.loads(manage("batch", "history", "--json"))
        with closing(sqlite3.connect(Path(var, "db.sqlite3"))) as database:
            [(stored,)] = database.execute("SELECT count(*) FROM atlas_navaid")
    check("Navaids", stored, rows - BAD_FREQUENCIES)
    return {"rate": rows / execution["duration"]}


def run(lab):
    rows = max(lab.scaled(NAVAIDS), BAD_FREQUENCIES)
    write_samples(lab.scratch / "atlas", rows)
    roots = {RELEASE: lab.released, NOW: ROOT}
    found = lab.medians({name: partial(trial, lab, root, rows) for name, root in roots.items()})
    before, now = found[RELEASE]["rate"], found[NOW]["rate"]
    report.table(
        [f"{rows:,} upserts with a natural key", "Rows/s", "Ratio", "Target", ""],
        [
            [RELEASE.capitalize(), f"{before:,.0f}", "", "", ""],
            [NOW, f"{now:,.0f}", *report.at_least(now / before, 1)],
        ],
    )
