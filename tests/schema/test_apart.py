"""History on another alias than the business data."""

import signal

import pytest
from django.core import checks
from django.core.files.base import ContentFile
from django.db import IntegrityError

from batchmeta import batch_job, operations
from batchmeta.models import FileBlock, Job, StepExecution, StoredFile
from tests.support.queue import expire
from tests.testapp import jobs
from tests.testapp.models import Row, Strict

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]


@pytest.mark.parametrize(
    ("point", "repeated"), [("written-10", []), ("committed-10", range(10, 20))], ids=["in", "gap"]
)
@pytest.mark.slow
def test_a_kill_repeats_at_most_a_chunk_and_loses_none(scratch, processes, points, point, repeated):
    scratch.migrate()
    points.order(point, "SIGKILL")
    environment = {"DJANGO_SETTINGS_MODULE": "tests.schema.apart", "HISTORY_URL": scratch.url}
    killed = processes.batch("run", "commit_load", f"directory={points.directory}", env=environment)
    assert killed.finish() == -signal.SIGKILL
    assert StepExecution.objects.get().write_count == 10

    expire(Job.objects.get())
    assert jobs.commit_load.run(directory=points.directory).status == "COMPLETED"
    assert sorted(Row.objects.values_list("number", flat=True)) == sorted([*range(30), *repeated])
    assert not Job.objects.using("default").exists()


def test_a_chunk_that_the_business_database_refuses_moves_no_checkpoint(scratch):
    def write(numbers):
        # Where foreign keys are deferred, this fails only as the chunk commits.
        Strict.objects.bulk_create(Strict(number=n, parent_id=n // 2 or None) for n in numbers)

    @batch_job
    def orphans(run):
        run.chunks("load", reader=range(4), writer=write, chunk_size=2)

    scratch.migrate()
    [step] = orphans.run().steps
    assert (step.status, step.write_count, Strict.objects.count()) == ("FAILED", 2, 2)
    assert IntegrityError.__name__ in step.exit_message


@pytest.mark.once
def test_a_check_says_so(scratch, settings):
    [warning] = checks.run_checks(tags=["batchmeta"])
    assert warning.id == "batchmeta.W001"
    assert "a crash can repeat a chunk but never lose one" in warning.msg

    settings.BATCHMETA |= {"BUSINESS_DATABASES": ["scratch"]}
    assert checks.run_checks(tags=["batchmeta"]) == []


def test_files_are_kept_with_history(scratch):
    scratch.migrate()
    with operations.upload(ContentFile(b"text", "a.txt")).open() as stream:
        assert stream.read() == b"text"
    assert [model.objects.using("default").count() for model in (StoredFile, FileBlock)] == [0, 0]
