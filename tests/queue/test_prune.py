from datetime import UTC, datetime, timedelta

import pytest

from batchmeta import Skip, batch_job, operations, testing
from batchmeta.lifecycle import prune
from batchmeta.lifecycle.prune import Pruned
from batchmeta.models import Job, JobExecution, JobInstance, SkippedItem, StepExecution
from batchmeta.repository import get_repository
from batchmeta.repository.identity import identify
from tests.support.queue import claim
from tests.testapp.jobs import one_step, record

pytestmark = pytest.mark.django_db
WEEK = timedelta(weeks=1)


def age():
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    Job.objects.exclude(completion_time=None).update(completion_time=long_ago)
    JobExecution.objects.exclude(end_time=None).update(end_time=long_ago)


@pytest.fixture
def divide():
    @batch_job
    def divide(run, skips: int):
        skip = Skip(ZeroDivisionError, limit=skips)
        run.chunks("all", reader=[0, 1], processor=lambda n: 1 / n, writer=len, skip=skip)

    return divide


def test_whole_old_lineages_go_in_batches_and_nothing_live_does(monkeypatch):
    monkeypatch.setattr(prune, "BATCH", 2)
    old = record.enqueue_many([{"number": 1}] * 5)
    operations.cancel(old[0].job_id), operations.retry(old[0].job_id)
    testing.drain()
    running, waiting, recent = record.enqueue_many([{"number": 2}] * 3)
    claim(1)
    for job in (waiting, recent):
        operations.cancel(job.job_id), operations.retry(job.job_id)
    age()
    operations.cancel(recent.job_id)

    assert operations.prune(WEEK, dry_run=True) == Pruned(lineages=5)
    assert Job.objects.count() == 11
    assert operations.prune(WEEK) == Pruned(lineages=5)
    kept = [job.job_id for job in (running, waiting, waiting, recent, recent)]
    assert sorted(Job.objects.values_list("root_job_id", flat=True)) == kept


def test_a_completed_instance_goes_with_all_that_it_has_and_can_run_again(divide):
    testing.run(divide, skips=1)
    assert operations.prune(WEEK) == Pruned()
    age()

    assert operations.prune(WEEK, dry_run=True) == operations.prune(WEEK) == Pruned(1, 1)
    for model in (Job, JobInstance, JobExecution, StepExecution, SkippedItem):
        assert not model.objects.exists()
    assert testing.run(divide, skips=1).status == "COMPLETED"


def test_a_failed_instance_stays_restartable_unless_told_otherwise(divide):
    divide.enqueue(skips=0)
    [failed] = testing.drain(raise_errors=False)
    age()
    assert operations.prune(WEEK) == Pruned()

    restart = operations.restart(failed.execution_id)
    assert operations.prune(WEEK, include_unfinished=True) == Pruned()
    operations.cancel(restart.job_id)
    age()
    assert operations.prune(WEEK, include_unfinished=True) == Pruned(1, 1)


def test_what_another_program_ran_stays_unless_told_otherwise():
    repository = get_repository()
    repository.end_execution(repository.launch(identify(one_step, {"name": "a"})).id, "COMPLETED")
    repository.launch(identify(one_step, {"name": "running"}))
    age()

    assert operations.prune(WEEK) == Pruned()
    assert operations.prune(WEEK, include_foreign=True, include_unfinished=True) == Pruned(1, 0)
