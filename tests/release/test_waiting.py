"""Jobs that a release left waiting for their partitions go on, within their `max_parallel`."""

import json

import pytest

from tests.release.site import COMMITS, Site
from tests.schema.scratch import Scratch

pytestmark = [pytest.mark.db, pytest.mark.slow]

ROLES = """
    SELECT f.name, f.max_parallel, c.role, COUNT(*) FROM batch_job_fan_outs f
    JOIN batch_job_children c ON c.fan_out_id = f.id
    GROUP BY f.name, f.max_parallel, c.role ORDER BY c.role
"""


@pytest.mark.parametrize("release", COMMITS)
@pytest.mark.parametrize("upgrade", ["migrate", "printed SQL"])
def test_partitions_in_every_state(release, upgrade, django_db_setup, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("waiting", tmp_path) as database:
        Site(tmp_path, database.url, release).call("waiting.store", FAULT="yes", status=9)
        stored = database.sql("SELECT status, gate FROM batch_jobs WHERE parent_id IS NOT NULL")
        today = Site(tmp_path, database.url)
        if upgrade == "printed SQL":
            database.sql(today.manage("batch", "schema", f"--upgrade-from={release[:3]}"))
            roles = database.sql(ROLES)
        # After the printed SQL, this has to leave the fan-outs as they are.
        today.manage("migrate")
        migrated = database.sql(ROLES)
        found = json.loads(today.call("waiting.resume"))
        sales = database.sql("SELECT tag, number FROM shop_sale")

    states = {"COMPLETED", "FAILED", "RETRY_PENDING", "RUNNING", "QUEUED"}
    assert {status for status, _ in stored} == states
    expected = [("shares", 3, "HELD", 2), ("shares", None, "OWN", 7), ("shares", 3, "TURN", 3)]
    assert migrated == expected
    assert upgrade == "migrate" or roles == expected
    assert "1 of 7 partitions failed. shares:1" in found.pop("error")
    assert found == {
        "held": [2, 1, 0],
        "progress": {"done": 7, "total": 7, "message": "shares"},
        "ended": ["COMPLETED", "COMPLETED"],
    }
    tags = ("limited", "unlimited")
    before = [(f"before {tag}", 0) for tag in tags]
    assert sorted(sales) == before + [(tag, number) for tag in tags for number in range(7)]
