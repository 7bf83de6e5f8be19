from contextvars import ContextVar
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from batchmeta import Cron, File, batch_job, job, operations, testing
from batchmeta.exceptions import IllegalTransition, InvalidParameters, NotFound, UnknownJob
from batchmeta.models import Job, Schedule
from batchmeta.operations.schedules import change_schedule
from batchmeta.reports.schedules import Schedules, state_of
from tests.schedules.support import daily, ticks

pytestmark = pytest.mark.django_db

tenant = ContextVar("tenant")


class Tenants:
    def on_enqueue(self, labels):
        labels["tenant"] = tenant.get()


def test_a_running_worker_follows_each_change(time, sync):
    worker = time.start()
    operations.schedule("acme", "sync", daily(2))
    time.run("2 02:30", worker)
    operations.schedule("acme", "sync", daily(3))
    operations.schedule("acme", "sync", daily(2))
    time.run("3 01:00", worker)
    operations.schedule("acme", "sync", daily(4, params={"limit": "7"}))
    time.run("3 12:00", worker)
    operations.pause_schedule("acme")
    operations.schedule("acme", "sync", daily(5))
    time.run("5 12:00", worker)
    operations.resume_schedule("acme")
    time.run("6 12:00", worker)
    operations.unschedule("acme")
    time.run("7 12:00", worker)
    assert ticks() == ["2 02:00", "3 04:00", "6 05:00"]
    assert [job.result[1] for job in testing.drain()] == [10, 7, 10]


def test_saving_or_resuming_again_keeps_a_tick_that_is_due(time, sync):
    operations.schedule("acme", "sync", daily(2))
    time.run("2 02:00:01")
    operations.schedule("acme", "sync", daily(2, params={"limit": 1}))
    operations.resume_schedule("acme")
    time.start()
    assert ticks() == ["2 02:00"]


def test_two_schedules_with_the_same_job_and_times_both_tick(sync):
    for name in ("acme", "ACME"):
        operations.schedule(name, sync, daily(2))
    assert len(testing.tick(timedelta(days=1))) == 2


def test_a_schedule_is_part_of_the_callers_transaction(sync):
    with transaction.atomic():
        operations.schedule("acme", "sync", daily(2))
        transaction.set_rollback(True)
    assert not Schedule.objects.exists()


def test_secrets_and_files_reach_the_job_and_no_secret_is_shown(sync, tmp_path, capsys):
    @job
    def read(file: File):
        return file.size()

    (path := tmp_path / "in.csv").write_text("abc")
    operations.schedule("a", sync, daily(2, params={"token": "hunter2"}))
    operations.schedule("b", read, daily(2, params={"file": path}))
    testing.tick(timedelta(days=1))
    results = {job.type: job.result for job in testing.drain()}
    assert results == {"sync": ["all", 10, "2retnuh"], "read": 3}
    call_command("batch", "schedules", "--json")
    call_command("batch", "status")
    printed = capsys.readouterr().out
    assert "token=**********" in printed
    assert "hunter2" not in printed


def test_a_parameter_that_was_not_given_follows_its_default(sync):
    operations.schedule("acme", "sync", daily(2))
    job(name="sync")(lambda limit=99: limit)
    testing.tick(timedelta(days=1))
    assert testing.drain()[0].result == 99


def test_jobs_get_the_labels_of_the_request_that_made_the_schedule(sync, settings, caplog):
    otel = "batchmeta.contrib.opentelemetry.Middleware"
    settings.BATCHMETA = {"MIDDLEWARE": [otel, f"{__name__}.Tenants"]}
    token = tenant.set("acme")
    row = operations.schedule("acme", "sync", daily(2), labels={"plan": "gold"})
    assert row.labels == {"tenant": "acme", "plan": "gold"}

    tenant.set("")
    change_schedule("acme", "sync", daily(3))
    operations.run_schedule("acme")
    tenant.reset(token)
    testing.tick(timedelta(days=1))
    assert Job.objects.labelled(tenant="acme", plan="gold").count() == 2
    assert caplog.records == []


def test_each_tick_gets_a_trace_of_its_own(sync, settings, monkeypatch):
    from opentelemetry.sdk.trace import TracerProvider

    tracer = TracerProvider().get_tracer("test")
    monkeypatch.setattr("batchmeta.contrib.opentelemetry._tracer", lambda: tracer)
    settings.BATCHMETA = {"MIDDLEWARE": ["batchmeta.contrib.opentelemetry.Middleware"]}
    operations.schedule("acme", "sync", daily(2))
    jobs = [*testing.tick(timedelta(days=1)), *testing.tick(timedelta(days=2))]
    assert len({job.labels["traceparent"] for job in jobs}) == 2


def test_run_now_is_an_extra_tick_with_an_instance_of_its_own(admin_user):
    @batch_job(schedule=daily(2, params={"region": "north"}))
    def nightly(run, region: str):
        assert run.scheduled_for

    operations.pause_schedule("code:nightly")
    for key, is_new in (("a", True), ("a", False), ("b", True)):
        job, new = operations.run_schedule("code:nightly", user=admin_user, idempotency_key=key)
        assert (new, job.labels) == (is_new, {"user": str(admin_user.pk)})
        testing.drain()
    state = state_of("code:nightly")
    assert (state.last_job_id, state.last_status, state.paused) == (job.job_id, "COMPLETED", True)
    assert Job.objects.count() == 2


def test_the_last_status_is_that_of_the_latest_attempt():
    broken = [True]
    operations.schedule("a", job(name="flaky")(lambda: 1 / (not broken)), daily(2))
    assert state_of("a").last_status is None
    [queued] = testing.tick(timedelta(days=1))
    assert state_of("a").last_status == "QUEUED"
    testing.drain(raise_errors=False)
    assert state_of("a").last_status == "FAILED"
    broken.clear()
    operations.retry(queued.job_id)
    testing.drain()
    assert state_of("a").last_status == "COMPLETED"


def test_schedules_in_code_have_names_and_cannot_be_edited(sync):
    job(name="one", schedule=daily(1))(lambda: None)
    job(name="two", schedule=[daily(1), daily(2)])(lambda: None)
    job(name="a/b c", schedule=daily(1))(lambda: None)
    names = [state.name for state in Schedules()[:]]
    assert [name.rsplit(":", 1)[0] for name in names] == ["code:a_b_c", "code", *["code:two"] * 2]
    assert len(set(names)) == 4
    with pytest.raises(InvalidParameters, match="only a deploy"):
        operations.schedule("code:one", "sync", daily(2))
    with pytest.raises(IllegalTransition, match="defined in code"):
        operations.unschedule("code:one")


def test_bad_input_is_refused_and_changes_nothing(sync):
    operations.schedule("acme", "sync", daily(2))
    before = list(Schedule.objects.values())
    for name in ("", "a b", "a/b", "..", "x" * 151, "a\0", "a\n", None):
        with pytest.raises(InvalidParameters, match="name: Use up to"):
            operations.schedule(name, "sync", daily(2))
    for wrong in ("other", sync.using(priority=1)):
        with pytest.raises(UnknownJob):
            operations.schedule("acme", wrong, daily(2))
    for cron, options in [
        ("0 3 * * *", {}),
        (daily(2, params={"limit": "many"}), {}),
        (daily(2), {"expect_within": 5}),
        (daily(2), {"labels": {"user": "1"}}),
    ]:
        with pytest.raises(InvalidParameters):
            operations.schedule("acme", "sync", cron, **options)
    for verb in ("unschedule", "pause_schedule", "resume_schedule", "run_schedule"):
        for name in ("nope", "code:sync", "\0"):
            with pytest.raises(NotFound):
                getattr(operations, verb)(name)
    assert list(Schedule.objects.values()) == before


def test_the_commands(sync, capsys):
    def batch(*arguments):
        call_command("batch", *arguments)
        return " ".join(capsys.readouterr().out.split())

    options = ["--zone=Asia/Tokyo", "--expect-within=2h", "--label=tenant=acme"]
    said = batch("schedule", "acme", "sync", "0 3 * * *", "limit=5", *options)
    assert "At 03:00 every day, in Asia/Tokyo" in said
    row = Schedule.objects.get()
    assert (row.params, row.labels) == ({"limit": 5}, {"tenant": "acme"})
    assert row.expect_within == timedelta(hours=2)
    assert "is QUEUED" in batch("run-schedule", "acme")
    batch("pause-schedule", "acme")
    assert batch("schedules", "ACM").endswith("QUEUED paused")
    batch("resume-schedule", "acme")
    operations.schedule("zebra", "sync", Cron("0 3 * * *"))
    assert "QUEUED And 1 more" in batch("schedules", "--limit=1")
    batch("unschedule", "acme")
    assert batch("schedules", "acme") == "No schedules."
    with pytest.raises(CommandError, match="'often' is not a cron expression"):
        batch("schedule", "acme", "sync", "often")
