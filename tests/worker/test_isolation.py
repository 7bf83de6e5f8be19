"""What a job does to its thread ends with the job."""

from contextvars import copy_context

import pytest
from django.db import connection

from batchmeta import batch_job, testing
from batchmeta.exceptions import TransactionBroken
from tests.testapp.models import Row
from tests.worker import jobs


@pytest.mark.usefixtures("site")
def test_every_job_starts_clean_however_the_one_before_it_ended(processes):
    first, later, untidy = jobs.describe_state.enqueue(), [], {}
    for how in ("return", "raise", "set", "open"):
        untidy[how] = jobs.untidy.enqueue(how=how)
        later.append(jobs.describe_state.enqueue())
    for definition in (jobs.untidy_async, jobs.untidy_batch):
        untidy[definition.name] = definition.enqueue()
        later.append(jobs.describe_state.enqueue())
    later.append(jobs.describe_state.using(priority=-1).enqueue())
    assert processes.worker("--burst", "--threads=1").finish() == 0

    assert first.current().result["zone"] == "UTC"
    assert [job.current().result for job in later] == [first.current().result] * len(later)
    failed = {how for how, job in untidy.items() if job.current().status != "COMPLETED"}
    assert failed == {"raise", "open"}
    assert "left a transaction open" in untidy["open"].current().reason
    assert not Row.objects.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("run", [lambda definition: definition.run(), testing.run])
def test_a_run_sees_its_callers_context_and_leaves_it_as_it_was(run):
    @batch_job
    def inner(run):
        seen.append(jobs.tenant.get())
        jobs.change_context()
        jobs.add_wrapper()

    def call():
        jobs.tenant.set("caller")
        before = jobs.state()
        run(inner)
        assert (seen, jobs.state()) == (["caller"], before)

    seen = []
    connection.ensure_connection()
    copy_context().run(call)


@pytest.mark.django_db
def test_a_transaction_that_a_job_leaves_open_does_not_reach_the_test():
    before = jobs.state()
    jobs.untidy.enqueue(how="open")
    with pytest.raises(TransactionBroken, match="left a transaction open"):
        testing.drain()
    assert (jobs.state(), Row.objects.count()) == (before, 0)
