"""What each release stored still opens, whole, and its jobs go on."""

import json
import os
import shutil
from urllib.parse import urlsplit

import pytest
from django.db import connection
from pymongo import MongoClient

from tests.release.dumps import restore_mongodb
from tests.release.site import Site
from tests.release.store import STORED, SUFFIXES
from tests.schema.scratch import Scratch
from tests.support.mongodb import URL_VARIABLE

pytestmark = pytest.mark.db

SIX = range(1, 7)
HISTORY = {"context": True, "skips": [[3, {"number": "two"}]]}


def stored(pattern, app="shop"):
    """Each release that has such a dump. Only the smallest is not slow."""
    names = sorted({dump.parents[1].name for dump in STORED.glob(f"*/{pattern}")})
    names = [name for name in names if name.endswith(SUFFIXES["office"]) == (app == "office")]
    return [pytest.param(n, marks=[] if n == "0.1.0" else [pytest.mark.slow]) for n in names]


def expectations(release):
    """Return what a release stored, the tags of its imports, and the other rows that it owes."""
    found = HISTORY | {
        "jobs": [
            "CANCELLED",
            "COMPLETED",
            "FAILED",
            "QUEUED",
            "RETRY_PENDING",
            "RUNNING",
            "WAITING",
        ],
        "executions": ["COMPLETED", "FAILED", "FAILED", "STARTED", "STARTED"],
        "result": {"sold": 1},
    }
    imports = ["completed", "failed", "running", "queued"]
    rows = [(tag, number) for tag in ("copied", "parted") for number in SIX]
    rows += [("done", 1), ("retried", 5), ("delayed", 0), ("keyed", 1), ("keyed", 2), ("tick", 0)]
    if release != "0.1.0":
        found["jobs"] = sorted([*found["jobs"], "CANCEL_REQUESTED", "INTERRUPTED"])
        found["executions"] += ["COMPLETED", "STOPPED", "FAILED"]
        imports += ["sent", "stopped", "uploaded"]
        rows += [("postponed", 5)]
    if not release.startswith("0.1."):
        found["executions"] += ["FAILED", "FAILED", "STARTED"]
        found["gates"] = ["BLOCKED", "DELAYED", "FAIR", "HELD", "OPEN", "THROTTLED"]
        found |= {"labelled": ["labelled"], "logged": True, "previewed": 6}
        imports += ["corrected"]
        rows += [(tag, number) for tag in ("child", "previewed") for number in SIX]
        rows += [("rated", n) for n in (1, 2, 3, 4)] + [("limited", n) for n in (1, 2, 3)]
        rows += [("labelled", 0), ("live", 0)]
    return found, imports, rows


@pytest.fixture
def database(django_db_setup, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("stored", tmp_path) as scratch:
        yield scratch


def restore(release, database, tmp_path):
    """Load a dump, and return a directory with a copy of its files."""
    if not (kept := STORED / release / connection.display_name.lower()).exists():
        pytest.skip(f"This has no dump of {connection.display_name}. A later one has.")
    database.sql((kept / "dump.sql").read_text())
    return shutil.copytree(kept, tmp_path / "site")


def check_output(path):
    assert path.read_text().split() == ["tag,number", *(f"{path.stem},{n}" for n in SIX)]


@pytest.mark.parametrize(
    ("release", "move_files"),
    [
        *(pytest.param(*each.values, "", marks=each.marks) for each in stored("*/dump.sql")),
        pytest.param("0.2.0", "yes", marks=pytest.mark.slow),
    ],
)
def test_it_migrates_reads_and_resumes(release, move_files, database, tmp_path):
    site = restore(release, database, tmp_path)
    printed = Site(site, database.url).call("resuming.sql", MOVE_FILES=move_files)
    sales = database.sql("SELECT tag, number FROM shop_sale")
    statuses = database.sql("SELECT DISTINCT status FROM batch_jobs")

    found, imports, rows = expectations(release)
    assert json.loads(printed) == found
    assert sorted(sales) == sorted(rows + [(tag, number) for tag in imports for number in SIX])
    assert sorted(statuses) == [("CANCELLED",), ("COMPLETED",), ("FAILED",), ("INTERRUPTED",)]
    for tag in imports:
        check_output(site / f"{tag}.out")
    if "corrected" in imports:
        check_output(site / "media/exported.out")


@pytest.mark.parametrize("release", stored("*/dump.sql", "office"))
def test_what_a_clerk_left_in_the_admin_resumes(release, database, tmp_path):
    site = Site(restore(release, database, tmp_path), database.url, app="office")
    assert site.call("resuming.everything") == "All is well.\n"


@pytest.mark.db("mongodb")
@pytest.mark.parametrize("release", stored("mongodb/dump.json"))
def test_history_in_mongodb_reads_and_resumes(release, tmp_path):
    site = shutil.copytree(STORED / release / "mongodb", tmp_path / "site")
    url = urlsplit(os.environ[URL_VARIABLE])._replace(path="/stored").geturl()
    with MongoClient(url) as client:
        client.drop_database("stored")
        restore_mongodb(client.stored, (site / "dump.json").read_text())
        printed = Site(site, url).call("resuming.mongodb")
        sales = [(sale["tag"], sale["number"]) for sale in client.stored.sales.find()]

    executions = ["COMPLETED", "COMPLETED", "FAILED", "FAILED", "STARTED"]
    assert json.loads(printed) == HISTORY | {"executions": executions}
    tags = ["completed", "sent", "failed", "uploaded", "running"]
    assert sorted(sales) == sorted((tag, number) for tag in tags for number in SIX)
    for tag in tags:
        check_output(site / f"{tag}.out")
