"""Keys and names are compared exactly, whatever the server's default collation is."""

import pytest

from batchmeta import batch_job, operations, testing
from batchmeta.models import Job, JobInstance
from tests.support.queue import claim
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db, pytest.mark.django_db]

ALIKE = ["key", "KEY", "kéy", "key ", "key🔑", "key🔒"]


@pytest.mark.parametrize("option", ["idempotency_key", "concurrency_key"])
def test_keys_that_look_alike_are_apart(option):
    for key in ALIKE:
        record.using(**{option: key}).enqueue(number=1)
    assert len(claim()) == len(ALIKE)
    assert [getattr(Job.objects.get(**{option: key}), option) for key in ALIKE] == ALIKE


def test_names_that_differ_in_case_are_two_instances():
    for name in ("load", "LOAD"):

        @batch_job(name=name, repeatable=False)
        def load(run): ...

        assert testing.run(load).status == "COMPLETED"
    assert JobInstance.objects.count() == 2


def test_queues_that_differ_in_case_are_paused_apart():
    for queue in ("mail", "Mail"):
        record.using(queue=queue).enqueue(number=1)
    operations.pause("mail")
    assert [job.queue for job in claim()] == ["Mail"]
