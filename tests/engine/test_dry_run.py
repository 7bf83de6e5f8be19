import io

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import IntegrityError, transaction

from batchmeta import File, Skip, batch_job, job, testing
from batchmeta.models import Job, JobInstance, SkippedItem, StepExecution
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter, ModelWriter
from tests.engine.jobs import one_step, write, written
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db(transaction=True)


def dry_run(*arguments):
    output = io.StringIO()
    call_command("batch", "run", *arguments, "--dry-run", stdout=output)
    return output.getvalue()


def test_it_reports_and_leaves_neither_data_files_nor_history(tmp_path, listen):
    source, seen = tmp_path / "rows.csv", []
    source.write_text("number,tag\n1,a\ntwo,b\n3,c\n")
    notify = job(name="notify")(lambda: None)
    listen("after_job", lambda **arguments: seen.append("after_job"))

    def summarise(step):
        seen.append(written())
        notify.enqueue()
        transaction.on_commit(lambda: seen.append("on_commit"))

    @batch_job
    def load(run, file: File):
        loaded = run.chunks(
            "load",
            reader=CsvReader(file),
            writer=[ModelWriter(Row), CsvWriter(tmp_path / "out" / "copy.csv")],
            skip=Skip(ValidationError),
            chunk_size=2,
            throttle=3600,
        )
        run.step("summarise", summarise)
        upload = run.step("upload", seen.append, atomic=False)
        seen.append((run.dry_run, loaded.skips[0].line, upload.exit_code))

    report = dry_run("load", f"file={source}")
    assert "load skipped line 3: ValidationError: number" in report
    assert seen == [[1, 3], (True, 3, "NOOP")]
    assert list(tmp_path.iterdir()) == [source]
    assert not any(m.objects.exists() for m in (Row, Job, JobInstance, StepExecution, SkippedItem))


def test_it_rehearses_the_restart_that_a_real_run_would_be():
    seen = []
    definition = one_step(writer=[write, seen.extend])
    with testing.crash_after(1):
        testing.run(definition)
    dry_run("job")
    assert (seen, written(), StepExecution.objects.count()) == ([*range(10)], [0, 1, 2], 1)
    definition.run()
    assert written() == [*range(10)]


@pytest.mark.parametrize("skip", [None, Skip(IntegrityError, limit=0)])
def test_it_finds_what_only_a_commit_would(skip):
    one_step(writer=lambda items: Strict.objects.create(number=1, parent_id=404), skip=skip)
    with pytest.raises(CommandError, match=r"The preview is FAILED.*IntegrityError"):
        dry_run("job")
    assert not Strict.objects.exists()
