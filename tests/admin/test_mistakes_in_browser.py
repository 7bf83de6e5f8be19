"""What hurried people do in a browser: Enter, double clicks, wrong dates, a phone."""

from datetime import date
from decimal import Decimal

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from batchmeta import File, Secret, job, operations
from batchmeta.models import Job, JobExecution, Queue
from tests.admin.browser import on_each, press, sign_in
from tests.admin.jobs import ended, expire, running

pytestmark = [
    pytest.mark.once,
    pytest.mark.slow,
    pytest.mark.django_db(transaction=True),
    pytest.mark.urls("tests.admin.urls"),
]


def test_an_action_hits_exactly_what_was_chosen(log_in, staff, load):
    first, second = (ended(load, tag=tag, fail_at=15) for tag in ("north", "south"))
    operations.resume("mail")
    load.using(queue="mail", run_after=600).enqueue(tag="later")
    page = log_in(user := staff("pause_queue", "abandon_jobexecution", "restart_jobexecution"))
    page.get_by_label("Select mail").check()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert list(Queue.objects.exclude(paused_at=None).values_list("name", flat=True)) == ["mail"]
    expect(page.locator("#batch-queues")).to_contain_text("mail Paused by staff0")

    page.goto("jobexecution/?status=FAILED")
    page.locator("#action-toggle").check()
    page.locator("input[name=select_across]").evaluate("input => input.value = 1")
    page.locator("select[name=action]").select_option("abandon")
    page.locator("button[name=index]").click()
    expect(page.locator(".batch-subjects li")).to_contain_text(["south", "north"])
    late = ended(load, tag="late", fail_at=15)
    press(page, "Yes, abandon")
    abandoned = JobExecution.objects.filter(status="ABANDONED").values_list("pk", flat=True)
    assert set(abandoned) == {first.execution_id, second.execution_id}

    page.goto(f"jobexecution/{late.execution_id}/change/")
    Session.objects.all().delete()
    press(page, "Restart")
    sign_in(page, user)
    expect(page.locator("#batch-heading .batch-badge")).to_have_text("Failed")
    press(page, "Restart")
    assert late.current().status == "RETRY_PENDING"


def test_the_launch_form_runs_what_was_typed_or_refuses(log_in, staff, tmp_path):
    @job
    def typed(
        price: Decimal,
        files: list[File],
        day: date = date(2026, 1, 1),
        token: Secret[str] | None = None,
    ):
        pass

    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(name)
    page = log_in(staff("launch_job"), "catalogue/typed/launch/")
    page.get_by_label("price:").fill("1,50")
    page.get_by_label("token:").fill("hunter2")
    page.get_by_label("Upload").set_input_files([tmp_path / "a.csv", tmp_path / "b.csv"])
    for label, keys in (("day:", "02302026"), ("Not before:", "01012030")):
        field = page.get_by_label(label)
        field.fill("")
        field.press_sequentially(keys)
        page.get_by_role("button", name="Launch").click()
        expect(field).to_be_focused()
        assert field.evaluate("input => input.validity.badInput")
        field.fill("2026-02-28" if label == "day:" else "2030-01-01T08:00")

    press(page, "Launch")
    expect(page.locator(".errorlist")).to_contain_text("decimal")
    page.get_by_label("price:").fill("1.50")
    press(page, "Launch")
    expect(page.locator(".errorlist")).to_contain_text("Enter it again")
    assert not Job.objects.exists()

    page.get_by_label("token:").fill("hunter2")
    with page.expect_navigation():
        page.get_by_role("button", name="Launch").dblclick()
    launched = Job.objects.get()
    assert [launched.parameters[name] for name in ("price", "day", "token")] == [
        *("1.50", "2026-02-28", "hunter2")
    ]
    assert [name[-5:] for name in launched.payload["files"]] == ["a.csv", "b.csv"]


def test_a_page_keeps_up_with_what_is_so(log_in, staff, load):
    started = running(load)
    load.using(queue="mail").enqueue(tag="b")
    page = log_in(staff("pause_queue"))
    page.set_viewport_size({"width": 768, "height": 700})  # Tables scroll, and do not wrap yet.
    queues = page.locator("#batch-queues")
    page.get_by_label("Select mail").check()
    on_each(page, "#batch-queues", "each.scrollLeft = 40")

    load.using(queue="mail").enqueue(tag="c")
    expire(started)
    expect(queues.locator("tr", has_text="mail").locator("td").first).to_have_text("2")
    expect(page.locator("#batch-running")).to_contain_text("Worker lost")
    expect(page.get_by_label("Select mail")).to_be_checked()
    assert on_each(page, "#batch-queues", "each.scrollLeft") == [40]


def test_people_find_what_they_look_for(log_in, staff, load):
    north, _ = (ended(load, tag=tag, fail_at=15) for tag in ("North", "South"))
    page = log_in(staff("launch_job", "restart_jobexecution"), "jobexecution/?status=FAILED")
    page.locator("#searchbar").fill("LOA north")
    press(page, "Search")
    expect(page.locator("#result_list tbody tr")).to_contain_text(["North"])
    page.locator("#result_list tbody th a").click()
    page.locator(".breadcrumbs").get_by_role("link", name="Executions").click()
    expect(page.locator("#searchbar")).to_have_value("LOA north")

    page.goto(f"jobinstance/{north.execution.job_instance_id}/change/")
    press(page, "Restart")
    assert north.current().status == "RETRY_PENDING"

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("catalogue/?q=load")
    button = page.get_by_role("link", name="Launch load", exact=True).bounding_box()
    assert 0 < button["x"] < 375 - button["width"]
