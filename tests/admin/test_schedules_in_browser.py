"""An operator's day with schedules, in Chromium."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from batchmeta import Cron, Secret, job, operations, testing
from batchmeta.models import Job, Schedule, clock

pytestmark = [
    pytest.mark.once,
    pytest.mark.slow,
    pytest.mark.django_db(transaction=True),
    pytest.mark.urls("tests.admin.urls"),
]

VERBS = ("add", "change", "delete", "pause", "resume", "run")


@pytest.fixture
def sync_feed():
    @job
    def sync_feed(tenant: str, full: bool = False, token: Secret[str] | None = None): ...

    return sync_feed


def test_an_operator_adds_runs_edits_and_deletes_a_schedule(log_in, staff, sync_feed):
    page = log_in(staff("launch_job", *(f"{verb}_schedule" for verb in VERBS)))
    page.goto("schedule/")
    page.get_by_role("link", name="Add schedule").last.click()
    page.get_by_label("Job:").select_option("sync_feed")
    page.get_by_role("button", name="Continue").click()

    preview = page.locator("#batch-preview")
    page.get_by_label("When:").fill("61 3 * * *")
    expect(preview).to_contain_text("Bad minute")
    page.get_by_label("When:").fill("30 3 * * 1-5")
    page.get_by_label("Time zone:").fill("Asia/Tokyo")
    expect(preview).to_contain_text("At 03:30 on Monday through Friday")
    expect(preview.locator("li")).to_have_text([re.compile("03:30:00 JST")] * 5)
    for label, text in {"Name": "sync:acme", "Expect within": "2", "tenant": "acme"}.items():
        page.get_by_label(f"{label}:", exact=True).fill(text)
    page.get_by_label("token:").fill("hunter2")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".errorlist")).to_contain_text("a number and a unit")
    expect(page.get_by_text("A secret is not shown back to you")).to_be_visible()
    page.get_by_label("Expect within:").fill("2h")
    page.get_by_label("token:").fill("hunter2")
    page.get_by_label("Name:").press("Enter")
    expect(page.locator("h1")).to_have_text("sync:acme")

    page.get_by_role("button", name="Run now").dblclick()
    expect(page.locator("#batch-facts")).to_contain_text("Queued")
    assert len(testing.drain()) == 1
    expect(page.locator("#batch-facts")).to_contain_text("Completed")

    page.locator("#batch-past-ticks").get_by_role("link", name="Completed").click()
    page.locator("#batch-facts").get_by_role("link", name="sync:acme").click()

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("When:").fill("0 4 * * *")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#batch-details")).to_contain_text("At 04:00 every day")
    row = Schedule.objects.get()
    assert row.parameters == {"tenant": "acme", "token": "hunter2"}
    assert row.expect_within == timedelta(hours=2)

    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Yes, delete").click()
    expect(page.locator("#batch-schedules")).to_contain_text("No job has a schedule")


def test_the_list_follows_the_schedules_and_a_button_acts_on_its_row(log_in, staff, sync_feed):
    for name in ("acme", "globex"):
        cron = Cron("0 3 * * *", params={"tenant": name})
        operations.schedule(name, sync_feed, cron, expect_within=timedelta(minutes=1))
    page = log_in(staff("launch_job", "pause_schedule"))
    page.goto("schedule/")
    Schedule.objects.filter(name="globex").update(next_tick=clock.from_now(-90))
    row = page.get_by_role("row", name="globex")
    expect(row.locator(".batch-badge")).to_have_text(["Missed", "Overdue"])

    page.get_by_role("textbox").fill("sync")
    page.get_by_role("textbox").press("Enter")
    expect(page).to_have_url(re.compile(r"\?q=sync$"))
    expect(page.get_by_role("button", name="Run now")).to_have_count(0)
    page.get_by_role("button", name="Pause: globex").click()
    expect(row.locator(".batch-badge")).to_have_text(["Paused"])
    expect(page).to_have_url(re.compile(r"\?q=sync$"))
    assert Schedule.objects.get(paused_at__isnull=False).name == "globex"
    assert not Job.objects.exists()
