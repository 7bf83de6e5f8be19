import threading

import pytest
from django.db import OperationalError

from batchmeta.lifecycle import completions
from batchmeta.models import Job
from batchmeta.worker import recorder
from batchmeta.worker.runners import runner_for
from tests.support.queue import claim
from tests.testapp import jobs

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def loaded(monkeypatch):
    """A recorder with a batch that is large enough to go aside, and what it has released."""
    monkeypatch.setattr(recorder, "WORTH_A_CONNECTION", 3)
    jobs.record.enqueue_many({"number": n} for n in range(3))
    released = []
    made = recorder.Recorder(released.append)
    for job in claim():
        made.add(runner_for(job))
    yield made, released
    made.close()


def test_a_large_batch_is_stored_while_the_caller_goes_on(loaded, monkeypatch):
    made, released = loaded
    go = threading.Event()
    monkeypatch.setattr(
        recorder, "complete_many", lambda b: go.wait(30) and completions.complete_many(b)
    )
    made.record_soon()
    assert (released, Job.objects.count_in(["RUNNING"])) == ([], 3)

    go.set()
    made.record()
    assert (len(released), Job.objects.count_in(["COMPLETED"])) == (3, 3)


def test_a_batch_that_fails_keeps_its_leases_and_is_stored_later(loaded, monkeypatch):
    def fail(batch):
        raise OperationalError

    made, released = loaded
    with monkeypatch.context() as outage:
        outage.setattr(recorder, "complete_many", fail)
        made.record_soon()
        with pytest.raises(OperationalError):
            made.record_soon()
    assert released == []

    made.record()
    assert (len(released), Job.objects.count_in(["COMPLETED"])) == (3, 3)
