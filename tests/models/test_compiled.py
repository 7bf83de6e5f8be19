"""A compiled statement does what the ORM does, whatever values it is given."""

import re
from datetime import UTC, datetime

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import batch_job
from batchmeta.exceptions import Unsupported
from batchmeta.models import JobExecution, JobInstance
from batchmeta.models.compiled import Compiled
from batchmeta.worker.runners import runner_for
from tests.support.queue import claim

pytestmark = pytest.mark.django_db

INSTANCE = {"job_instance_id": 1, "job_name": "load", "job_key": "key"}
moments = st.datetimes(datetime(2001, 1, 1), datetime(2037, 1, 1), timezones=st.just(UTC))
texts = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=5) | st.just("%s'")
executions = st.fixed_dictionaries(
    {
        "version": st.none() | st.integers(0, 2**62),
        "exit_message": st.none() | texts,
        "create_time": moments,
        "end_time": st.none() | moments,
    }
)


def stored(insert, rows):
    with transaction.atomic():
        JobInstance.objects.create(**INSTANCE)
        ids = ({"job_execution_id": id, "job_instance_id": 1} for id in range(1, len(rows) + 1))
        insert(*map(dict.__or__, ids, rows))
        found = list(JobExecution.objects.order_by("pk").values())
        transaction.set_rollback(True)
    return found


def through_the_orm(*rows):
    JobExecution.objects.bulk_create(JobExecution(**row) for row in rows)


@settings(max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(executions, max_size=3))
def test_insert_stores_what_bulk_create_does(rows):
    found = stored(lambda *given: Compiled(JobExecution).insert(*given), rows)
    assert (len(found), found) == (len(rows), stored(through_the_orm, rows))


def test_read_only_refuses_a_compiled_write(settings):
    settings.BATCHMETA = {"READ_ONLY": True}
    with pytest.raises(Unsupported):
        Compiled(JobInstance).insert(INSTANCE)
    with pytest.raises(Unsupported):
        Compiled(JobInstance, pk=1).update(version=1)


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
def test_a_new_instance_with_one_step_reads_no_history():
    one_step = batch_job(name="empty", repeatable=False)(
        lambda run: run.step("nothing", lambda step: None)
    )
    job = one_step.enqueue()
    [claimed] = claim()
    with CaptureQueriesContext(connection) as sent:
        runner_for(claimed).run()
    assert job.current().status == "COMPLETED"
    assert [query["sql"] for query in sent if re.search("JOIN|SAVEPOINT", query["sql"])] == []
