"""Run the suite on some databases, side by side. Other arguments go to pytest.

Each database has two runs, so that the tests that wait leave the processor to the others.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from tests.support import mongodb, mysql, postgres

PYTEST = [sys.executable, "-m", "pytest"]
NOTHING_SELECTED = 5
HALVES = ("waiting", "computing")
AT_ONCE = 4


@contextmanager
def sqlite(scratch):
    yield {"DATABASE_URL": f"sqlite:///{scratch}/db.sqlite3"}


def is_postgresql_given():
    return os.environ.get("DATABASE_URL", "").startswith("postgres")


@contextmanager
def postgresql(scratch):
    if is_postgresql_given():
        yield {}
    else:
        with throwaway(postgres.Postgres, postgres.binaries, scratch) as environment:
            yield environment


@contextmanager
def throwaway(server, installed, scratch):
    if not installed():
        yield None
        return
    with server() as started:
        yield {"DATABASE_URL": started.url}


@contextmanager
def replica_set(scratch):
    """MongoDB has tests of its own, and those that need SQL beside it get SQLite."""
    with (
        throwaway(mongodb.MongoDB, mongodb.MongoDB.program, scratch) as found,
        sqlite(scratch) as sql,
    ):
        yield found and {mongodb.URL_VARIABLE: found["DATABASE_URL"], **sql}


# Each yields the environment of a run on its database, or None if that is not installed.
DATABASES = {
    "sqlite": sqlite,
    "postgresql": postgresql,
    "mariadb": partial(throwaway, mysql.MariaDB, mysql.MariaDB.program),
    "mysql": partial(throwaway, mysql.MySQL, mysql.MySQL.program),
    "mongodb": replica_set,
}


def run(name, half, arguments):
    """Return pytest's exit code, or None if the database is not installed."""
    with (
        tempfile.TemporaryDirectory(prefix="batchmeta-tests-") as scratch,
        DATABASES[name](scratch) as environment,
    ):
        if environment is None:
            print(f"\nSkipped the {half} tests on {name}: its server is not installed.")
            return None
        finished = subprocess.run(
            [*PYTEST, f"--half={half}", f"--basetemp={scratch}/tests", *arguments],
            env={**os.environ, **environment, "VAR_DIR": f"{scratch}/var"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    if finished.returncode != NOTHING_SELECTED:
        print(f"\n{name}, the {half} tests\n{finished.stdout}", flush=True)
    return finished.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--on", action="append", choices=DATABASES, help="sqlite and postgresql")
    parser.add_argument("--share", action="store_true", help="run some tests on one of the two")
    options, arguments = parser.parse_known_args()
    if options.share and not options.on and (is_postgresql_given() or postgres.binaries()):
        arguments.append("--share")
    names = options.on or ["sqlite", "postgresql"]
    print(f"Testing on {' and '.join(names)}…", flush=True)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        runs = [pool.submit(run, name, half, arguments) for name in names for half in HALVES]
    codes = {each.result() for each in runs}
    if None in codes and (options.on or os.environ.get("CI")):
        return 1
    return 0 if codes - {None, NOTHING_SELECTED} == {0} else 1


if __name__ == "__main__":
    sys.exit(main())
