"""The end of a lineage queues its hook once, however it ends and whoever ends it."""

import json
from datetime import timedelta
from io import StringIO
from uuid import UUID

import pytest
from django.core.management import call_command
from django.db import transaction
from django.urls import reverse

from batchmeta import Debounce, Rate, Retry, RetryLater, batch_job, job, operations, testing
from batchmeta.checks import check_hooks
from batchmeta.definitions import registry
from batchmeta.exceptions import InvalidParameters
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.cancel import cancel_together
from batchmeta.lifecycle.completions import complete_many
from batchmeta.models import Job, JobExecution, clock
from batchmeta.queue import endings
from batchmeta.worker.runners import runner_for
from tests.api.conftest import ok
from tests.support.queue import claim, expire, run, statuses

pytestmark = pytest.mark.django_db


def drain(**options):
    return testing.drain(raise_errors=False, **options)


@pytest.mark.parametrize("atomic", [False, True])
def test_a_completion_as_a_worker_records_it(tell, told, atomic):
    job(name="work", atomic=atomic, on_finish=tell)(lambda: None).enqueue()
    runner = runner_for(*claim())
    runner.run(defer_completion=True)
    if runner.unrecorded:
        complete_many([runner.job])
    drain()
    assert told == [("work", 1, "COMPLETED")]


def test_only_the_last_attempt_is_told_and_again_after_an_operators_retry(tell, told):
    @job(takes_context=True, retry=Retry(attempts=2), on_finish=tell)
    def flaky(context):
        if context.attempt < 4:
            raise RetryLater(5) if context.attempt == 1 else ValueError

    first = flaky.enqueue()
    drain()
    assert told == [("flaky", 3, "FAILED")]
    operations.retry(first.job_id)
    drain()
    assert told[1:] == [("flaky", 4, "COMPLETED")]


def test_running_out_of_recoveries(work, tell, told, configure):
    configure(MAX_RECOVERIES=1)
    work.using(on_finish=tell).enqueue()
    for _ in range(2):
        expire(*claim())
        recovery.sweep()
    drain()
    assert told == [("work", 2, "FAILED")]


def test_a_cancel_singly_or_in_bulk_by_a_process_without_the_code(work, told, tell):
    hooked = work.using(on_finish=tell.using(queue="mail", priority=7, rate=Rate(9)))
    one, *others = hooked.enqueue_many([{}] * 3)
    del registry.definitions["tell"], registry.definitions["work"]
    operations.cancel(one.job_id)
    assert len(cancel_together(others)) == 2
    hooks = Job.objects.filter(type="tell").values_list("queue", "priority", "rate_limit")
    assert list(hooks) == [("mail", 7, 9)] * 3
    registry.register(tell)
    drain()
    assert told == [("work", 1, "CANCELLED")] * 3


def test_a_stopped_parent_and_its_children(work, tell, told):
    @batch_job(on_finish=tell)
    def parent(run):
        run.jobs("all", work.using(on_finish=tell, queue="idle"), [{}] * 2)

    first = parent.enqueue()
    drain(queues=["default"])
    operations.cancel(first.job_id)
    drain()
    assert sorted(told) == [("parent", 1, "CANCELLED"), *[("work", 1, "CANCELLED")] * 2]


def test_a_deadlock(tell, told):
    @job
    def child(): ...

    @batch_job(on_finish=tell, concurrency_key="{holds}")
    def parent(run, holds: str, needs: str):
        run.jobs("one", child.using(concurrency_key=needs), [{}])

    parent.enqueue_many([{"holds": "a", "needs": "b"}, {"holds": "b", "needs": "a"}])
    drain()
    assert sorted(told) == [("parent", 1, "COMPLETED"), ("parent", 1, "FAILED")]


def test_a_cancel_while_it_waits_for_a_message(tell, told):
    @batch_job(on_finish=tell)
    def patient(run):
        run.wait_for("approval")

    first = patient.enqueue()
    drain()
    assert not told
    operations.cancel(first.job_id)
    drain()
    assert told == [("patient", 1, "CANCELLED")]


def test_abandoning_a_queued_restart(tell, told):
    @batch_job(on_finish=tell)
    def load(run):
        raise ValueError

    first = load.enqueue()
    drain()
    operations.restart(execution_id := first.current().execution_id)
    operations.abandon(execution_id)
    drain()
    assert told == [("load", 1, "FAILED"), ("load", 2, "CANCELLED")]


def test_no_job_ends_without_its_hook(work, tell, monkeypatch):
    first = work.using(on_finish=tell).enqueue()
    with transaction.atomic():
        operations.cancel(first.job_id)
        assert Job.objects.filter(type="tell").exists()
        transaction.set_rollback(True)
    monkeypatch.setattr(endings, "queue_hooks", lambda jobs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(*claim())
    assert [job.status for job in Job.objects.all()] == ["RUNNING"]


def test_a_launch_that_gets_a_running_instance_adds_its_hook(tell, told):
    @batch_job
    def load(run, day: int): ...

    first = load.enqueue(day=1)
    [running] = claim()
    assert [load.using(on_finish=tell).enqueue(day=1) for _ in range(2)] == [first, first]
    run(running)
    drain()
    assert told == [("load", 1, "COMPLETED")]


def test_a_preview_leaves_the_hook_to_the_job_itself(tell, told):
    @batch_job
    def load(run, day: int): ...

    preview = load.using(preview=True, on_finish=tell).enqueue(day=1)
    drain()
    operations.confirm(preview.job_id)
    drain()
    assert told == [("load", 1, "COMPLETED")]


def test_a_hook_has_the_labels_but_not_the_user(work, tell, admin_user):
    options = {"on_finish": "tell", "labels": {"tenant": "acme", "order": "7"}}
    first, _ = operations.enqueue(operations.request("work", {}, options, user=admin_user))
    drain()
    hook = Job.objects.labelled(order=7).get(type="tell")
    assert (hook.tenant, hook.labels, hook.caused_by) == ("acme", options["labels"], first.job_id)


def test_a_hook_may_be_a_batch_job_with_a_delay_and_a_hook_of_its_own(work, tell, told):
    @batch_job(on_finish=tell, run_after=60, concurrency_key="after:{job_id}")
    def after(run, job_id: UUID, days: int = 3):
        return days

    work.using(on_finish=after).enqueue_many([{}] * 2)
    assert len(drain()) == 2
    drain(include_delayed=True)
    assert told == [("after", 1, "COMPLETED")] * 2
    assert JobExecution.objects.values("job_instance").distinct().count() == 2


@pytest.mark.parametrize("decorator", [job(takes_context=True), batch_job])
def test_a_job_is_not_pruned_before_its_hook_has_run(tell, told, decorator):
    def work(context): ...

    first = decorator(work).using(on_finish=tell).enqueue()
    run(*claim())
    long_ago = clock.now() - timedelta(days=9)
    Job.objects.filter(pk=first.pk).update(completion_time=long_ago)
    JobExecution.objects.update(end_time=long_ago)
    operations.prune(timedelta(days=1))
    drain()
    assert told == [("work", 1, "COMPLETED")]
    operations.prune(timedelta(days=1))
    assert not statuses(first)


@pytest.mark.once
def test_a_hook_that_could_not_always_run_is_refused(work, tell):
    def needs_more(job_id: UUID, to: str): ...

    def numbered(job_id: int): ...

    for hook, problem in [
        (work, "must take the parameter `job_id: UUID`"),
        (job(numbered), "must take the parameter `job_id: UUID`"),
        (job(needs_more), "`to` needs a default"),
        (tell.using(idempotency_key="k"), "runs for each end"),
        (tell.using(debounce=Debounce("k", 1)), "runs for each end"),
        (tell.using(concurrency_key="k", if_active="reject"), "runs for each end"),
        (tell.function, "under @job"),
        ("nobody", "no job named 'nobody'"),
    ]:
        with pytest.raises(InvalidParameters, match=f"^on_finish: [^:]*{problem}"):
            work.using(on_finish=hook).enqueue()
    assert not Job.objects.exists()


@pytest.mark.once
def test_the_checks_find_names_that_lead_nowhere_or_in_a_circle(configure):
    @job(on_finish="circle")
    def circle(job_id: UUID): ...

    configure(ON_FAILURE="nobody")
    [circular, unknown] = check_hooks()
    assert {circular.id, unknown.id} == {"batchmeta.E013"}
    assert "would never end" in circular.msg
    assert unknown.msg == "ON_FAILURE cannot be used: There is no job named 'nobody'."


@pytest.mark.once
def test_the_admin_the_api_and_the_commands_show_hooks_and_debounce(tell, admin_client, api):
    job(name="work", debounce=Debounce("all", 30, 300))(lambda: None)
    call_command("batch", "enqueue", "work", "--on-finish", "tell", stdout=StringIO())
    first = Job.objects.get()

    def page(job):
        return admin_client.get(reverse("admin:batchmeta_job_change", args=[job.pk])).text

    for words in ("Debounce key", "at the latest", "<dt>On finish</dt><dd>tell</dd>"):
        assert words in page(first)
    hook = drain(include_delayed=True)[-1]
    assert f"tell {hook.pk}</a>" in page(first)
    assert f"work {first.pk}</a>" in page(hook)

    call_command("batch", "jobs", "--json", stdout=(output := StringIO()))
    for shown in (json.loads(output.getvalue()), ok(api.get("jobs/"))["results"]):
        assert [(row["debounce_key"], row["on_finish"], row["caused_by"]) for row in shown] == [
            (None, [], str(first.job_id)),
            ("all", ["tell"], None),
        ]


def test_a_job_without_hooks_takes_no_more_statements(work, configure, django_assert_num_queries):
    configure(ON_FAILURE="batchmeta.mail_admins")
    work.enqueue()
    runner = runner_for(*claim())
    with django_assert_num_queries(0):
        runner.run(defer_completion=True)
    assert runner.unrecorded
