from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from batchmeta import Secret, Skip, StepFailed, batch_job, operations, testing
from batchmeta.models import Job, JobExecution, StepExecution, StepExecutionContext
from batchmeta.reports import progress
from batchmeta.repository import contexts
from batchmeta.repository.records import StepRecord
from tests.admin.jobs import ended
from tests.admin.pages import ROOT, buttons, download, every_page, page, read
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db


def test_a_failure_says_why_what_is_written_and_where_a_restart_resumes(admin_client, load):
    failed = ended(load, fail_at=25)
    text = read(admin_client, page(failed))
    assert "Step 'numbers' failed: OSError: The share is gone" in text
    assert 'raise OSError("The share is gone")' in text
    assert "prepare Completed 0 0 0 Already done" in text
    assert "numbers Failed 20 19 1 Resumes at record 21" in text
    assert "ValueError: Three is bad" in text
    assert '"prepared": "a"' in text
    assert "fail_at 25 identifying" in text

    written = set(Row.objects.values_list("pk", flat=True))
    assert len(written) == 19
    operations.restart(failed.execution_id)
    text = read(admin_client, page(failed))
    assert "A restart is queued" in text
    assert "No live worker serves the queue default" in text
    testing.drain()
    assert Row.objects.exclude(pk__in=written).earliest("pk").number == 21

    restarted = failed.current()
    text = read(admin_client, page(failed))
    assert f"See its latest run: execution {restarted.execution_id} Completed" in text
    assert "Resumes at" not in text
    text = read(admin_client, page(restarted))
    assert "numbers Completed 30 29 1" in text
    assert f"{failed.execution_id} Failed" in text


def test_the_restart_plan_names_the_steps_that_a_restart_runs(admin_client):
    ran = []

    def note(step):
        ran.append(step.name)
        if step.name in ("optional", "last"):
            raise OSError

    @batch_job
    def flow(run):
        run.step("once", note)
        run.step("always", note, allow_start_if_complete=True)
        with pytest.raises(StepFailed):
            run.step("optional", note)
        run.step("last", note)

    failed = ended(flow)
    text = read(admin_client, page(failed))
    assert "once Completed 0 0 0 Already done" in text
    assert "always Completed 0 0 0 Runs again" in text
    assert "optional Failed 0 0 0 Not run" in text
    assert "last Failed 0 0 0 Runs again" in text
    ran.clear()
    operations.restart(failed.execution_id)
    testing.drain(raise_errors=False)
    assert ran == ["always", "last"]


def test_time_left_goes_by_this_executions_pace():
    start = datetime(2026, 1, 1)
    step = StepRecord(
        **dict.fromkeys(["id", "execution_id"], 1),
        name="load",
        status="STARTED",
        exit_code="",
        create_time=start,
        start_time=start,
        last_updated=start + timedelta(seconds=10),
        read_count=500,
        stored_context=contexts.join({}, {"progress": 0.75, "progress_at_start": 0.5}),
    )
    assert progress.of_step(step) == progress.Progress(0.75, 50, timedelta(seconds=10))
    assert progress.of_step(replace(step, stored_context="")) == progress.Progress(None, 50, None)
    assert progress.of_step(replace(step, last_updated=start)).left is None


def test_skips_download_across_executions(admin_client, load):
    failed = ended(load, fail_at=15)
    operations.restart(failed.execution_id)
    testing.drain()
    [row] = download(admin_client, failed.current(), step="numbers")
    assert (row["_item"], row["_phase"]) == ("3", "process")
    assert download(admin_client, failed, step="prepare") == []
    unknown = admin_client.get(f"{ROOT}jobexecution/{failed.execution_id}/skips.csv?step=x")
    assert unknown.status_code == 404


def test_stored_text_stays_text_and_secrets_stay_masked(admin_client):
    markup = '"><script>alert(1)</script>'

    @batch_job(name=f"a/{markup}"[:-9], non_identifying={"token"})
    def hostile(run, note: str, token: Secret[str]):
        def refuse(item):
            raise ValueError(f"{markup} {token.get_secret_value()}")

        run.context[markup] = "\ud800"
        items = [{"=cell": "=1+1", "note": markup}]
        run.chunks(
            markup, reader=items, processor=refuse, writer=len, skip=Skip(ValueError, limit=1)
        )
        run.step("fail", refuse)

    hostile.function.__doc__ = markup
    job = ended(hostile.using(concurrency_key=markup), note=markup, token="hunter2")
    for path in every_page(job):
        response = admin_client.get(ROOT + path)
        assert "&lt;script&gt;" in response.text, path
        assert "<script>alert" not in response.text, path
        assert "hunter2" not in response.text, path
    [row] = download(admin_client, job)
    assert row["'=cell"] == "'=1+1"
    assert "hunter2" not in row["_error"]


def test_history_written_by_another_program(admin_client, load):
    job = ended(load, fail_at=15)
    paths = every_page(job)
    Job.objects.all().delete()
    StepExecutionContext.objects.update(short_context="rO0ABXNyABFqYXZh")
    StepExecution.objects.update(start_time=None, end_time=None, read_count=None)
    text = read(admin_client, page(job))
    assert "rO0ABXNyABFqYXZh" in text
    assert "A stored context cannot be decoded" in text
    assert "was not started through this queue" in text
    assert buttons(admin_client, page(job)) == ["abandon"]
    assert len(download(admin_client, job)) == 1

    JobExecution.objects.update(status=None, start_time=None, exit_message=None)
    StepExecution.objects.update(status=None)
    for path in paths:
        if path != f"job/{job.pk}/change/":
            assert read(admin_client, path)
