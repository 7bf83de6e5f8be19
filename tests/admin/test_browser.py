"""An operator's story in Chromium, on a custom admin site under a strict policy."""

import csv
import re
import threading

import pytest
from django.db import connections
from playwright.sync_api import expect

from batchmeta import File, Skip, batch_job, testing
from batchmeta.models import Job
from batchmeta.readers import CsvReader
from tests.admin.browser import on_each
from tests.admin.jobs import ended, running
from tests.admin.pages import every_page
from tests.testapp.models import Row

pytestmark = [
    pytest.mark.once,
    pytest.mark.django_db(transaction=True),
    pytest.mark.urls("tests.admin.urls"),
]


def drain_in_thread():
    def drain():
        try:
            testing.drain()
        finally:
            connections.close_all()

    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    return thread


@pytest.mark.slow
def test_launch_watch_stop_restart_and_download(log_in, staff, tmp_path):
    next_chunk = threading.Semaphore(0)

    @batch_job
    def load_numbers(run, file: File, tag: str):
        run.chunks(
            "numbers",
            reader=CsvReader(file),
            processor=lambda row: Row(number=int(row["number"]), tag=tag),
            writer=Row.objects.bulk_create,
            chunk_size=100,
            skip=Skip(ValueError, limit=5),
            throttle=lambda: next_chunk.acquire(timeout=60),
        )

    numbers = tmp_path / "numbers.csv"
    numbers.write_text("\n".join(["number", "=A1", *map(str, range(101, 500))]))
    page = log_in(staff("launch_job", "stop_jobexecution", "restart_jobexecution"))
    status, main = page.locator("#batch-heading .batch-badge"), page.locator("#batch-page")

    page.get_by_role("link", name="Catalogue").click()
    page.get_by_label("Name or description").fill("load_numbers")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("link", name="Launch load_numbers").click()
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_text("This field is required.")).to_have_count(2)
    page.get_by_label("Upload").set_input_files(numbers)
    page.get_by_label("tag:").fill("night")
    page.get_by_role("button", name="Launch").click()
    expect(main).to_contain_text("No live worker serves the queue default")

    worker = drain_in_thread()
    main.get_by_role("link", name="execution").click()
    progress = page.locator(".batch-progress")
    expect(progress).to_contain_text("25%")
    next_chunk.release()
    expect(progress).to_contain_text(re.compile(r"50%\s+[\d,.]+ records/s\s+about .+ left"))

    page.get_by_role("button", name="Stop").click()
    expect(status).to_have_text("Stopping")
    next_chunk.release()
    expect(status).to_have_text("Stopped")
    expect(main).to_contain_text("Resumes at record 201")
    worker.join()

    page.get_by_role("button", name="Restart").click()
    expect(main).to_contain_text("A restart is queued")
    next_chunk.release(10)
    drain_in_thread().join()
    page.locator("#batch-notices").get_by_role("link", name="execution").click()
    expect(status).to_have_text("Completed")
    assert sorted(Row.objects.values_list("number", flat=True)) == list(range(101, 500))
    expect(page.locator("#batch-log")).to_contain_text("Restarted by staff0")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    [skipped] = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (skipped["number"], skipped["_line"]) == ("'=A1", "2")


@pytest.mark.slow
def test_bulk_actions_and_their_confirmation(log_in, staff, load):
    jobs = [ended(load, tag=tag, fail_at=15) for tag in "ab"]
    load.using(queue="mail").enqueue(tag="c")
    page = log_in(staff("abandon_jobexecution", "pause_queue"))
    page.get_by_label("Select mail").check()
    page.get_by_role("button", name="Pause selected").click()
    expect(page.locator("#batch-queues")).to_contain_text("mail Paused")

    page.goto("jobexecution/")
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option("abandon")
    page.locator("button[name=index]").click()
    page.get_by_role("button", name="Yes, abandon").click()
    expect(page.locator(".messagelist")).to_have_text("Abandoned: 2 executions.")
    assert {job.current().execution.status for job in jobs} == {"ABANDONED"}


@pytest.mark.slow
def test_nothing_lies_off_a_phones_screen(log_in, staff, load):
    failed, _ = ended(load, fail_at=15), running(load, tag="b")
    page = log_in(staff("pause_queue", "restart_jobexecution", "retry_job"))
    page.set_viewport_size({"width": 375, "height": 700})
    assert on_each(page, ".batch-chart svg", "each.getBoundingClientRect().width")[0] > 300
    for path in (path for path in every_page(failed) if path.endswith(("change/", "overview/"))):
        page.goto(path)
        edges = on_each(page, "#batch-page *", "each.getBoundingClientRect().right")
        assert max(edges) <= 375, path


def test_a_viewer_can_look_but_not_act(log_in, staff, load):
    failed, started = ended(load, fail_at=15), running(load, tag="b")
    page = log_in(staff())
    paths = ["overview/", "catalogue/", "job/", "jobexecution/", f"job/{failed.pk}/change/"]
    paths += [f"jobexecution/{job.execution_id}/change/" for job in (failed, started)]
    for path in paths:
        assert page.goto(path).ok
        controls = page.locator("[formaction], select[name=action], a[href$='/launch/']")
        expect(controls).to_have_count(0)

    token = {"csrfmiddlewaretoken": page.locator("#batch-form input").input_value()}
    assert page.request.post("job/", form=token).ok
    for path in [
        "catalogue/load/launch/",
        f"jobexecution/{started.execution_id}/do/stop/",
        f"jobexecution/{failed.execution_id}/do/restart/",
    ]:
        assert page.request.post(path, form=token).status == 403
    assert list(Job.objects.order_by("pk").values_list("status", flat=True)) == [
        "FAILED",
        "RUNNING",
    ]
