"""An import goes from Java to Python in the middle of its file."""

from datetime import timedelta

import pytest
from django.core.management import call_command

from batchmeta import File, batch_job, operations
from batchmeta.exceptions import JobAlreadyRunning
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.prune import Pruned
from batchmeta.readers import CsvReader
from batchmeta.repository import get_repository
from batchmeta.writers import ModelWriter
from tests.interop import cases, ports
from tests.interop.spring import Spring, SpringError
from tests.testapp.models import Row

ALL = list(range(1, 11))


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "rows.csv").write_text(cases.PLAIN)
    return path


@pytest.mark.parametrize("serializer", ["default", "jackson"])
def test_a_failed_import_goes_on_in_python(spring, url, either_schema, file, serializer):
    spring.connect(url, serializer=serializer)
    failed = ports.load_in_java(spring, file, fail=[8])
    assert (failed["status"], ports.loaded()) == ("FAILED", ALL[:6])

    job = ports.load(file, {})
    call_command("batch", "run", "load", "batch=one", "--dry-run")
    assert (len(get_repository().executions()), ports.loaded()) == (1, ALL[:6])

    ours = job.run(batch="one")
    assert (ours.status, ours.steps[0].write_count, ports.loaded()) == ("COMPLETED", 4, ALL)
    assert ours.instance == get_repository().execution(failed["id"]).instance


def test_a_numbered_instance_goes_on_too(spring, file):
    @batch_job(name="load", repeatable=True)
    def load(run, file: File):
        run.chunks("load", reader=CsvReader(file), writer=ModelWriter(Row))

    parameters = [["file", "String", file], ["run.id", "Long", 7]]
    ports.load_in_java(spring, file, fail=[5], parameters=parameters)
    assert load.run(file=file).steps[0].write_count == 7
    assert ports.loaded() == ALL


def test_java_cannot_take_it_back_and_repeat_our_rows(spring, file):
    ports.load_in_java(spring, file, fail=[5])
    assert ports.load(file, {}, fail=[9]).run(batch="one").status == "FAILED"
    assert ports.load_in_java(spring, file)["status"] == "FAILED"
    assert ports.loaded() == ALL[:7]

    assert ports.load(file, {}).run(batch="one").status == "COMPLETED"
    assert ports.loaded() == ALL
    with pytest.raises(SpringError, match="JobInstanceAlreadyComplete"):
        ports.load_in_java(spring, file)


def test_a_killed_import_is_left_alone_until_it_is_recovered(spring, url, version, file):
    ports.load_in_java(spring, file, fail=[5])
    # It dies before the restart's first commit.
    with Spring(version) as doomed:
        doomed.connect(url, serializer="jackson")
        with pytest.raises(SpringError, match="exited with 9"):
            ports.load_in_java(doomed, file, halt=[5])
    job, history = ports.load(file, {}), get_repository().executions()

    assert recovery.sweep() == 0
    assert operations.prune(timedelta(0), include_unfinished=True) == Pruned()
    with pytest.raises(JobAlreadyRunning):
        job.run(batch="one")
    assert get_repository().executions() == history

    assert operations.recover(history[0].id).status == "FAILED"
    assert job.run(batch="one").status == "COMPLETED"
    assert ports.loaded() == ALL
    assert operations.prune(timedelta(0)).instances == 0
    assert operations.prune(timedelta(0), include_foreign=True).instances == 1


def test_after_a_refusal_java_can_still_finish(spring, file):
    ports.load_in_java(spring, file, fail=[8], filter=[2])
    refused = ports.load(file, {}).run(batch="one")
    assert "CheckpointUnusable" in refused.reason
    assert ports.load_in_java(spring, file)["status"] == "COMPLETED"
    assert ports.loaded() == [1, *ALL[2:]]
