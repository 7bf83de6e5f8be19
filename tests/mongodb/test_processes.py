"""`manage.py batch` in a site with DATABASES = {}, killed and frozen."""

import json
import signal

import pytest

from batchmeta import operations
from batchmeta.repository import get_repository
from tests.engine.jobs import latest
from tests.support.mongodb import site_settings
from tests.support.processes import Processes

pytestmark = pytest.mark.db("mongodb")


@pytest.fixture
def batch(mongodb, tmp_path):
    processes = Processes(tmp_path)
    site = {"DJANGO_SETTINGS_MODULE": "tests.mongodb.settings"}
    options = site_settings() | {"BUSINESS_DATABASES": ["default"]}
    yield lambda *arguments: processes.batch(*arguments, env=site, **options)
    processes.close()


@pytest.fixture
def load(batch, points):
    return lambda: batch("run", "load_documents", f"directory={points.directory}")


def output(process, status=0):
    # Well short of the minute after which MongoDB would drop a dead transaction by itself.
    assert process.finish(timeout=40) == status
    return process.output


def writers(mongodb):
    """Check that everything is written once, and return who wrote each document."""
    documents = list(mongodb.loose.find().sort("n"))
    assert [document["n"] for document in documents] == [*range(50)]
    assert (mongodb.strict.count_documents({}), mongodb.after.count_documents({})) == (50, 1)
    return [document["pid"] for document in documents]


def test_after_a_kill_and_recover_every_document_is_written_once(mongodb, batch, load, points):
    points.order("chunk-20", "SIGKILL")
    killed = load()
    output(killed, -signal.SIGKILL)
    assert "is already running" in output(load(), 1)
    assert "is FAILED" in output(batch("recover", latest().id))
    successor = load()
    assert "is COMPLETED" in output(successor)
    assert writers(mongodb) == [killed.pid] * 20 + [successor.pid] * 30
    history = json.loads(output(batch("history", "--json")))
    assert [(e["status"], e["written"]) for e in history] == [("COMPLETED", 30), ("FAILED", 20)]


@pytest.mark.parametrize(("point", "committed"), [("chunk-20", 20), ("between", 50)])
def test_a_superseded_owner_blocks_nobody_and_commits_nothing(
    mongodb, load, points, point, committed
):
    points.order(point, "hold")
    stale = load()
    points.reached(point)
    operations.recover(latest().id)
    successor = load()
    output(successor)
    history = get_repository().executions()

    points.release(point)
    assert "An operator recovered it" in output(stale, 1)
    assert writers(mongodb) == [stale.pid] * committed + [successor.pid] * (50 - committed)
    assert mongodb.after.find_one()["pid"] == successor.pid
    assert get_repository().executions() == history


def test_stop_and_abandon(mongodb, batch, load, points):
    points.order("chunk-10", "hold")
    running = load()
    points.reached("chunk-10")
    id = latest().id
    assert "is STOPPING" in output(batch("stop", id))
    points.release("chunk-10")
    assert "is STOPPED" in output(running, 1)
    assert mongodb.loose.count_documents({}) == 20
    assert "is ABANDONED" in output(batch("abandon", id))
