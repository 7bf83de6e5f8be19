"""Run the suite on SQLite and on PostgreSQL, side by side. Arguments go to pytest."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack

from tests.support import postgres

NOTHING_SELECTED = 5


def main(arguments):
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="batchmeta-tests-"))
        urls = {"SQLite": f"sqlite:///{scratch}/db.sqlite3"}
        if os.environ.get("DATABASE_URL", "").startswith("postgres"):
            urls["PostgreSQL"] = os.environ["DATABASE_URL"]
        elif postgres.binaries():
            urls["PostgreSQL"] = stack.enter_context(postgres.Postgres()).url

        runs = []
        for name, url in urls.items():
            output = stack.enter_context(tempfile.TemporaryFile("w+"))
            process = subprocess.Popen(
                [sys.executable, "-m", "pytest", f"--basetemp={scratch}/{name}", *arguments],
                env={**os.environ, "DATABASE_URL": url, "VAR_DIR": f"{scratch}/{name}-var"},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            runs.append((name, stack.enter_context(process), output))
        print(f"Testing on {' and '.join(urls)}…", flush=True)

        codes = set()
        for name, process, output in runs:
            codes.add(process.wait())
            output.seek(0)
            print(f"\n{name}\n{output.read()}", flush=True)

    if "PostgreSQL" not in urls:
        print("Skipped every test on PostgreSQL: install its server, or set DATABASE_URL.")
        if os.environ.get("CI"):
            return 1
    return 0 if codes - {NOTHING_SELECTED} == {0} else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
