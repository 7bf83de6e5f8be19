import gc
import os
from pathlib import Path
from unittest.mock import patch

import pytest
from django.db import connection
from django.test import TransactionTestCase
from hypothesis import settings

from batchmeta.databases.mongodb import database
from batchmeta.definitions import registry
from batchmeta.queue import bookmarks
from batchmeta.signals import NamedSignal
from tests.support.flush import Flush
from tests.support.mongodb import URL_VARIABLE, site_settings
from tests.support.points import Points
from tests.support.processes import Processes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    # Many tests wait for worker processes, and leave their core idle.
    return min(2 * os.cpu_count(), 8)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Some tests log a lone surrogate, which xdist cannot send between its processes."""
    report = yield
    report.sections = [(n, text.encode(errors="replace").decode()) for n, text in report.sections]
    return report


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The garbage collector would otherwise walk every module and test, thousands of times."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    """Leave out the tests that `@pytest.mark.db` keeps for other databases."""
    current = "mongodb" if URL_VARIABLE in os.environ else connection.vendor
    config.hook.pytest_deselected(items=[i for i in items if current not in _databases_of(i)])
    items[:] = [item for item in items if current in _databases_of(item)]


def _databases_of(item):
    named = [set(mark.args) for mark in item.iter_markers("db") if mark.args]
    databases = set.intersection(*named) if named else {"postgresql", "mysql", "sqlite"}
    if item.get_closest_marker("once") and "postgresql" not in databases:
        raise pytest.UsageError(f"CI would never run {item.nodeid}: `once` means on PostgreSQL.")
    return databases


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Replace Django's `flush`, if a selected test has made pytest-django create the database."""
    if connection.settings_dict["NAME"] != connection.settings_dict["TEST"]["NAME"]:
        yield
        return
    with django_db_blocker.unblock():
        flush = Flush()
    with patch.object(TransactionTestCase, "_fixture_teardown", staticmethod(flush)):
        yield


@pytest.fixture(autouse=True)
def _no_bookmarks():
    """A worker's pass leaves some to its thread if any test on the server is in a transaction."""
    bookmarks.forget()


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
