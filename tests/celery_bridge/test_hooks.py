import json

import pytest

from batchmeta import Debounce
from tests.hooks.conftest import configure, erp  # noqa: F401
from tests.support.processes import wait_until
from tests.testapp import jobs

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.slow]


def test_a_burst_runs_once_and_its_end_is_delivered_without_beat(site, erp):
    site.set_up().worker(WEBHOOKS=erp.settings)
    record = jobs.record.using(webhook="erp", debounce=Debounce("all", seconds=0.5))
    [burst] = set(record.enqueue_many({"number": number} for number in range(3)))
    [(_, body, _)] = wait_until(lambda: erp.received)
    assert json.loads(body)["data"]["job_id"] == str(burst.job_id)
    assert (burst.current().status, burst.current().payload["number"]) == ("COMPLETED", 2)
