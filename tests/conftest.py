import gc
import os
from pathlib import Path

import django.conf
import pytest
from django.db import connection
from hypothesis import settings

from batchmeta.databases.mongodb import database
from batchmeta.definitions import registry
from batchmeta.signals import NamedSignal
from tests.support.mongodb import URL_VARIABLE, site_settings
from tests.support.points import Points
from tests.support.processes import Processes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

RUNS_ON = {
    "once": {"sqlite"},
    "sqlite": {"sqlite"},
    "postgresql": {"postgresql"},
    "mysql": {"mysql"},
    "server": {"postgresql", "mysql"},
}
# With --share, the database that takes a directory's tests, unless one is marked for its own.
SHARED = {"admin": "sqlite", "api": "sqlite", "commands": "sqlite", "engine": "postgresql"}
# Tests with these fixtures spend much of their time waiting for other processes.
WAITING = {"processes", "browser", "live_server"}


def pytest_addoption(parser):
    parser.addoption(
        "--alone", action="store_true", help="No run on SQLite takes the `once` tests."
    )
    parser.addoption(
        "--share", action="store_true", help="Runs on SQLite and PostgreSQL share some tests out."
    )
    parser.addoption("--half", choices=["waiting", "computing"], help="Run that half of the tests.")


def pytest_collection_finish():
    # The collector would otherwise walk every module and test, thousands of times.
    gc.freeze()


def pytest_collection_modifyitems(config, items):
    def applies(item):
        marks = {mark.name for mark in item.iter_markers()}
        if ("mongodb" in marks) != (URL_VARIABLE in os.environ):
            return False
        half = "waiting" if WAITING & set(item.fixturenames) else "computing"
        if config.getoption("half") not in (None, half):
            return False
        if "ordinary" in marks and not django.conf.settings.USE_TZ:
            return False
        if config.getoption("share") and not marks & RUNS_ON.keys():
            marks.add("sqlite" if "portable" in marks else SHARED.get(item.path.parent.name))
        marks -= {"once"} if config.getoption("alone") else set()
        return all(connection.vendor in RUNS_ON[mark] for mark in marks & RUNS_ON.keys())

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture(autouse=True)
def _own_definitions(monkeypatch):
    """What a test defines is gone after it."""
    monkeypatch.setattr(registry, "definitions", dict(registry.definitions))
    monkeypatch.setattr(registry, "unlisted", dict(registry.unlisted))
    monkeypatch.setattr(registry, "renamed", dict(registry.renamed))
    monkeypatch.setattr(NamedSignal, "current_names", dict(NamedSignal.current_names))
    monkeypatch.setattr(registry, "clashes", [])


@pytest.fixture
def processes(transactional_db, tmp_path):
    started = Processes(tmp_path)
    yield started
    started.close()


@pytest.fixture
def mongodb(settings):
    """Keep history in an emptied MongoDB database, and return that. No SQL database takes part."""
    settings.BATCHMETA = site_settings()
    for name in database().list_collection_names():
        database()[name].delete_many({})
    return database()


@pytest.fixture
def points(tmp_path):
    return Points(tmp_path / "points")


@pytest.fixture
def public_data():
    if not (directory := os.environ.get("PUBLIC_DATA")):
        pytest.skip("PUBLIC_DATA names no directory. See CONTRIBUTING.md.")
    return Path(directory)
