"""The first release, from git, beside today's on one database."""

import json

import pytest

from tests.release.site import FIRST, Site
from tests.schema.scratch import Scratch
from tests.support.processes import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.server, pytest.mark.portable]

SIX = range(1, 7)
WORKER = ("batch", "worker", "--processes=0", "--threads=2")
LIVE = "SELECT 1 FROM batch_jobs WHERE completion_time IS NULL"


@pytest.fixture
def database(django_db_setup, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("rolling", tmp_path) as database:
        yield database


@pytest.fixture
def sites(database, tmp_path):
    """The old site, installed, and the new one."""
    web = {"DJANGO_SETTINGS_MODULE": "tests.release.shop.web"}
    old, new = (Site(tmp_path, database.url, release, **web) for release in (FIRST, None))
    old.call("rolling.install")
    return old, new


def sales(database):
    return sorted(database.sql("SELECT tag, number FROM shop_sale"))


def test_old_processes_work_on_beside_new_ones(database, sites, tmp_path):
    old, new = sites
    with old.running(*WORKER, "--queues=old") as old_worker:
        wait_until(lambda: database.sql("SELECT 1 FROM batch_workers"))
        new.call("rolling.upgrade_and_enqueue")
        with new.running(*WORKER, "--queues=new,default"):
            old.call("rolling.serve")
            wait_until(lambda: not database.sql(LIVE))
            versions = database.sql("SELECT version FROM batch_workers")
        assert old_worker.poll() is None
    assert len(set(versions)) == 2

    imports = ["new-begun", "new-done", "old-begun", "old-api"]
    rows = [(tag, number) for tag in ("old", "new", "parted", *imports) for number in SIX]
    assert sales(database) == sorted([*rows, ("old-admin", 1)])
    for tag in imports:
        lines = (tmp_path / f"{tag}.out").read_text().split()
        assert lines == ["tag,number", *(f"{tag},{n}" for n in SIX)]

    old.call("rolling.browse_and_prune")
    assert database.sql("SELECT 1 FROM batch_jobs UNION SELECT 1 FROM batch_job_instance") == []


def test_an_old_worker_gets_no_new_feature_wrong(database, sites, tmp_path):
    old, new = sites
    new.call("rolling.use_new_features")
    met = json.loads(old.call("rolling.meet_new_features"))
    assert (met["labelled"], met["rated"]) == (["COMPLETED"], ["COMPLETED", "COMPLETED"])
    assert "live" not in met
    assert met["fair"] == met["preview"] == ["QUEUED"]
    for tag in ("limited", "corrected", "renamed"):
        assert any("This job needs a worker of batchmeta 0.2" in each for each in met[tag])
    for tag in ("limited", "table", "exported", "child", "batch-child"):
        assert "COMPLETED" not in met[tag]
    begun = [(tag, number) for tag in ("corrected", "renamed") for number in (1, 2, 3)]
    done = [("labelled", 0), ("rated", 1), ("rated", 2)]
    assert sales(database) == sorted([*begun, *done])

    new.call("rolling.finish")
    tags = ["limited", "corrected", "renamed", "table", "child", "batch-child"]
    rows = [(tag, number) for tag in tags for number in SIX]
    assert sales(database) == sorted([*rows, *done, ("fair", 0), ("live", 0)])
    assert len((tmp_path / "media/exported.out").read_text().split()) == 7
    assert database.sql(LIVE) == []
