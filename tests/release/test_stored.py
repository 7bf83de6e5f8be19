"""What each release stored still opens, whole, and its jobs go on."""

import json
import shutil
from pathlib import Path

import pytest
from django.db import connection

from tests.release.store import manage
from tests.schema.scratch import Scratch

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())
RESUME = """
import json
from datetime import timedelta
from django.core.management import call_command
from django.db.models import F
from batchmeta import operations
from batchmeta.exceptions import JobAlreadyComplete
from batchmeta.models import Job
from batchmeta.repository import get_repository
from tests.release.shop.jobs import KEPT, copy, load, sell

call_command("migrate", verbosity=0)
call_command("makemigrations", "batchmeta", check=True, verbosity=0)
stored = {
    "jobs": sorted(set(Job.objects.values_list("status", flat=True))),
    "executions": [each.status for each in reversed(get_repository().executions())],
    "context": get_repository().execution(1).context == KEPT,
    "skips": [[skip.line, skip.item] for skip in operations.outcomes(1)[-1].skips],
    "result": sell.using(idempotency_key="sold").enqueue(tag="done", number=1).result,
}
try:
    load.run(tag="completed", file="in.csv")
except JobAlreadyComplete:
    print(json.dumps(stored))

# So that it does not matter how long ago the release was.
year = timedelta(days=365)
Job.objects.update(not_before=F("not_before") - year, lease_expires_at=F("lease_expires_at") - year)
operations.restart(2)
operations.resume("slow")
copy.run()
call_command("batch", "worker", "--burst", "--threads=1")
"""


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_it_migrates_reads_and_resumes(release, django_db_setup, django_db_blocker, tmp_path):
    if not (stored := release / connection.vendor).exists():
        pytest.skip(f"No dump of {connection.vendor} is kept.")
    site = shutil.copytree(stored, tmp_path / "site")
    with django_db_blocker.unblock(), Scratch("stored", tmp_path) as database:
        database.sql((site / "dump.sql").read_text())
        finished = manage(site, database.url, "shell", "--no-imports", "-c", RESUME)
        assert finished.returncode == 0, finished.stderr
        sales = database.sql("SELECT tag, number FROM shop_sale WHERE tag <> 'tick'")
        statuses = database.sql("SELECT DISTINCT status FROM batch_jobs")

    assert json.loads(finished.stdout) == {
        "jobs": "CANCELLED COMPLETED FAILED QUEUED RETRY_PENDING RUNNING WAITING".split(),  # noqa: SIM905
        "executions": ["COMPLETED", "FAILED", "FAILED", "STARTED", "STARTED"],
        "context": True,
        "skips": [[3, {"number": "two"}]],
        "result": {"sold": 1},
    }
    imports = ("completed", "failed", "running", "queued")
    expected = [(tag, n) for tag in (*imports, "copied", "parted") for n in range(1, 7)]
    expected += [("done", 1), ("retried", 5), ("delayed", 0), ("keyed", 1), ("keyed", 2)]
    assert sorted(sales) == sorted(expected)
    assert sorted(statuses) == [("CANCELLED",), ("COMPLETED",), ("FAILED",), ("INTERRUPTED",)]
    for tag in imports:
        lines = (site / f"{tag}.out").read_text().split()
        assert lines == ["tag,number", *(f"{tag},{n}" for n in range(1, 7))]
