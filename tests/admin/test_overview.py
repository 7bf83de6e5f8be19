from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from batchmeta import Cron, Retry, job, operations, testing
from batchmeta.admin.pages import catalogue
from batchmeta.models import Job, clock
from batchmeta.reports import activity
from tests.admin.jobs import ended, running, worker
from tests.admin.pages import ROOT, read

pytestmark = pytest.mark.django_db


@pytest.fixture
def mail():
    @job(queue="mail", retry=Retry(attempts=2), schedule=Cron("0 3 * * *"))
    def mail(fails: bool = False):
        if fails:
            raise TimeoutError("No answer")

    return mail


def test_the_overview_shows_what_runs_fails_and_waits(admin_client, load, mail):
    failed = ended(load, fail_at=15)
    gave_up = ended(mail, fails=True)
    ended(mail)
    started = running(load, tag="b")
    [scheduled] = testing.tick(timedelta(days=1))
    Job.objects.filter(status="QUEUED").update(queued_at=clock.from_now(-7230))
    operations.pause("mail")
    assert "No worker is alive, so nothing" in read(admin_client, "overview/")

    worker("load")
    text = read(admin_client, "overview/")
    assert f"load, execution {started.execution_id} Started" in text
    final = text.index(f"mail, job {gave_up.pk} Failed TimeoutError: No answer")
    assert final < text.index(f"load, execution {failed.execution_id} Failed")
    assert text.index(f"load, execution {failed.execution_id}") < text.index("Tried again")
    assert "1 completed" in text
    assert "3 failed" in text
    assert "mail Paused 1 2 h 0 0 0 1 Resume" in text
    assert "No live worker of the queue mail knows mail: 1 job waits" in text
    assert "worker-0 All 0 1" in text
    tick, shown = timezone.localtime(clock.aware(scheduled.scheduled_for)), "%Y-%m-%d %H:%M:%S %Z"
    assert f"Queued {tick:{shown}} {tick + timedelta(days=1):{shown}}" in text


def test_attempts_are_counted_in_the_hour_that_they_ended(mail, settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    recent, _ = ended(mail), ended(mail, fails=True)
    Job.objects.filter(attempt_number=2).update(completion_time=clock.from_now(-25 * 3600))
    Job.objects.filter(pk=recent.pk).update(completion_time=F("queued_at") - timedelta(hours=3))
    hours = activity.hourly()
    [hour] = [hour for hour in hours if hour.completed]
    assert timedelta() <= recent.current().completion_time - hour.start < timedelta(hours=1)
    assert (len(hours), sum(hour.failed for hour in hours)) == (24, 1)


def test_each_panel_needs_the_permission_to_view_its_model(client_with):
    text = read(client_with("view_queue", view=False), "overview/")
    assert "Oldest wait" in text
    assert not any(title in text for title in ("Recent failures", "Running exec", "Schedules"))


def test_the_catalogue_has_docstrings_outcomes_and_durations(admin_client, load, mail, monkeypatch):
    ended(load, fail_at=15)
    slow = ended(load, tag="b")
    Job.objects.filter(pk=slow.pk).update(execution_time=F("completion_time") - timedelta(hours=2))
    text = read(admin_client, "catalogue/", q="THIRTY")
    assert "load(tag, fail_at) Batch Load thirty numbers. Completed" in text
    assert "completed after 2 h" in text
    assert "failed after" in text
    assert "mail" not in text
    assert "mail(fails) None yet" in read(admin_client, "catalogue/", q="mail")

    monkeypatch.setattr(catalogue, "PER_PAGE", 1)
    assert 'href="?q=a&amp;p=2"' in admin_client.get(f"{ROOT}catalogue/?q=a").text
