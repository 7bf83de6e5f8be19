import pytest

from batchmeta.models import Job
from batchmeta.models.clock import from_now
from batchmeta.repository import orm
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, run, someone_is_blocked
from tests.testapp.jobs import one_step


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
def test_a_renewal_of_its_own_lease_does_not_make_a_launch_start_again(monkeypatch):
    one_step.enqueue(name="slow")
    (job,) = claim()
    add_execution, renewals = orm._add_execution, []

    def renew():
        return Job.objects.renew_lease(job.pk, job.worker_id, job.fencing_token, from_now(30))

    def add_during_a_renewal(*arguments):
        assert not renewals, "A launch that always outlasts a renewal would never get through."
        renewals.append(start(renew))
        wait_until(lambda: renewals[0].done() or someone_is_blocked())
        return add_execution(*arguments)

    monkeypatch.setattr(orm, "_add_execution", add_during_a_renewal)
    with elsewhere() as start:
        assert run(job).status == "COMPLETED"
