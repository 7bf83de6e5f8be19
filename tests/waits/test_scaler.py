import pytest

from batchmeta import operations
from batchmeta.models import Wait
from batchmeta.models.clock import from_now
from tests.deploy.test_scaler import SOON, demand, states, work

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.django_db]


def test_a_waiting_job_keeps_no_worker_until_its_message_or_its_time(refund, nap):
    jobs = [refund.enqueue(), nap.enqueue()]
    work()
    assert states(jobs) == ["WAITING", "WAITING"]
    operations.send(jobs[0].job_id, "approval")
    work()
    assert states(jobs) == ["COMPLETED", "WAITING"]
    Wait.objects.active().update(check_at=from_now(SOON))
    assert demand() == 1
