"""A pytest plugin that gives each process a throw-away database of the kind that `DB` names.

Without `DB` the tests use `DATABASE_URL`, else PostgreSQL if it is installed, else SQLite.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import mongodb, mysql, postgres

SERVERS = {
    "postgresql": postgres.Postgres,
    "mysql": mysql.MySQL,
    "mariadb": mysql.MariaDB,
    "mongodb": mongodb.MongoDB,
}


@pytest.hookimpl(tryfirst=True)  # Before pytest-django loads the settings.
def pytest_load_initial_conftests(early_config):
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    os.environ["VAR_DIR"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="batchmeta-"))
    if not (name := _chosen()):
        return
    if name not in ("sqlite", *SERVERS):
        raise pytest.UsageError(f"DB is {name!r}. Choose sqlite, {', '.join(SERVERS)}.")
    os.environ.pop("DATABASE_URL", None)
    only_hands_out_tests = early_config.known_args_namespace.__dict__.get("numprocesses") and (
        "PYTEST_XDIST_WORKER" not in os.environ
    )
    if name in SERVERS and not only_hands_out_tests:
        # The tests that need SQL beside MongoDB get SQLite.
        variable = mongodb.URL_VARIABLE if name == "mongodb" else "DATABASE_URL"
        os.environ[variable] = stack.enter_context(SERVERS[name](inside=_in_memory())).url


def pytest_report_header():
    return f"database: {_chosen() or 'the one in DATABASE_URL'}"


def _in_memory():
    """Emptying the tables after a test makes a new file for each, which is slow on a disk."""
    memory = Path("/dev/shm")
    return memory if memory.is_dir() and shutil.disk_usage(memory).free > 8 << 30 else None


def _chosen():
    if not (os.environ.get("DB") or os.environ.get("DATABASE_URL")):
        os.environ["DB"] = "postgresql" if postgres.binaries() else "sqlite"
    return os.environ.get("DB")
