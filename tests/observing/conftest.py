import runpy
from types import SimpleNamespace

import pytest

from batchmeta.definitions import registry


@pytest.fixture
def jobs(db, monkeypatch):
    monkeypatch.setattr(registry, "partitions", dict(registry.partitions))
    return SimpleNamespace(**runpy.run_module("tests.observing.jobs"))


@pytest.fixture
def use(settings):
    """Set MIDDLEWARE to some dotted paths or classes."""

    def set_to(*middleware):
        paths = [m if isinstance(m, str) else f"{m.__module__}.{m.__name__}" for m in middleware]
        settings.BATCHMETA = {**settings.BATCHMETA, "MIDDLEWARE": paths}

    return set_to


@pytest.fixture
def worker(processes):
    """Start a worker that knows these jobs. Keywords are BATCHMETA settings."""

    def start(*arguments, env=(), **options):
        environment = {"DJANGO_SETTINGS_MODULE": "tests.observing.settings", **dict(env)}
        return processes.worker(*arguments, env=environment, **options)

    return start
