"""A site's own router, which knows nothing of batchmeta or of its database."""

import pytest

from batchmeta import Skip, batch_job, operations
from batchmeta.models import Job, JobExecution, JobInstance, Queue
from tests.support.queue import claim, run

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]


class PrimaryReplica:
    """The site's one database stands for both. It has none of the rows that the test makes."""

    def db_for_read(self, model, **hints):
        return "default"

    def db_for_write(self, model, **hints):
        return "default"

    def allow_relation(self, *rows, **hints):
        return all(row._state.db == "default" for row in rows)

    def allow_migrate(self, db, app_label, **hints):
        return db == "default"


class TablesFromTheDba:
    def allow_migrate(self, db, app_label, **hints):
        return app_label != "batchmeta"


@pytest.mark.slow
def test_a_primary_and_its_replica(scratch, settings):
    @batch_job
    def skips_one(run):
        run.chunks("load", reader=["1", "x"], processor=int, writer=list, skip=Skip(ValueError))

    settings.DATABASE_ROUTERS = [PrimaryReplica()]
    scratch.migrate()
    skips_one.enqueue()
    ended = run(*claim())
    assert (ended.status, ended.reason) == ("COMPLETED", "")

    [execution] = JobInstance.objects.get().executions.all()
    assert execution == ended.execution
    assert execution.steps.get().context.text
    assert JobExecution.objects.prefetch_related("attempts").get().attempts.get() == ended
    assert len(operations.outcomes(execution.pk)[0].skips) == 1
    operations.pause("default")
    assert Queue.objects.get().delete()[0] == 1
    assert not Job.objects.using("default").exists()

    scratch.migrate(zero=True)
    assert not scratch.relations()


def test_one_that_allows_the_tables_nowhere_is_obeyed(scratch, settings):
    settings.DATABASE_ROUTERS = [TablesFromTheDba()]
    scratch.migrate()
    assert not scratch.relations()
