import json
import os
import subprocess

import pytest
from celery import Celery, _state
from redis import Redis

from batchmeta.contrib.celery import install
from batchmeta.definitions import relays
from batchmeta.models import Worker
from tests.support.postgres import free_port
from tests.support.processes import wait_until
from tests.support.servers import listens


class RedisServer:
    """A broker on loopback that keeps nothing on disk."""

    def __init__(self, directory):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = Redis.from_url(self.url)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL)
        wait_until(lambda: listens(self.port))

    def length(self, queue):
        return self.client.llen(queue)

    def close(self):
        self.client.close()
        self.process.kill()
        self.process.wait()


class Site:
    """The test's own process as a web process of a site, whose workers it can start."""

    def __init__(self, processes, broker):
        self.processes, self.broker = processes, broker

    def set_up(self, conf=(), **options):
        self.given = {"install": options, "conf": {"broker_url": self.broker.url, **dict(conf)}}
        self.app = Celery(set_as_current=False, fixups=[], changes=dict(self.given["conf"]))
        install(self.app, **options)
        return self

    def python(self, *arguments, env=(), **batchmeta):
        env = {"CELERY_SITE": json.dumps(self.given), "CELERY_SKIP_CHECKS": "1", **dict(env)}
        return self.processes.python(*arguments, env=env, **batchmeta)

    def celery(self, *arguments, **options):
        return self.python("-m", "celery", "-A", "tests.celery_bridge.site", *arguments, **options)

    def worker(self, *arguments, slots=2, **options):
        """Start a worker, and wait until it is listed and consumes."""
        listed = Worker.objects.count()
        alone = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
        worker = self.celery("worker", f"-c{slots}", "-linfo", *alone, *arguments, **options)
        wait_until(lambda: " ready." in worker.output and Worker.objects.count() > listed)
        return worker

    def beat(self, **options):
        return self.celery("beat", "-s", self.processes.directory / "beat", **options)

    def waiting(self, queue="celery"):
        """Return how many messages the broker has, once this process has sent what it will."""
        relays.installed[0].flush()
        return self.broker.length(queue)


@pytest.fixture(autouse=True)
def _own_relays(monkeypatch):
    monkeypatch.setattr(relays, "installed", [])
    # Celery gives every later app the tasks of this test's.
    monkeypatch.setattr(_state, "_on_app_finalizers", set(_state._on_app_finalizers))
    # Celery would take these over the test's own broker.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def site(processes, tmp_path):
    broker = RedisServer(tmp_path)
    yield Site(processes, broker)
    for messenger in relays.installed:
        messenger.flush()
    broker.close()
