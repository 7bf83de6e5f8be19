"""The admin, the API and the commands tell one state in one way."""

import json
import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db.models import F
from rest_framework.authtoken.models import Token

from batchmeta import Cron, Rate, batch_job, job, operations, partition, testing
from batchmeta.lifecycle import recovery
from batchmeta.models import Job, JobInstance, Queue, StepExecution
from batchmeta.queue import admission
from batchmeta.reports import partitions, steps, waiting
from batchmeta.reports.history import find_execution
from batchmeta.reports.undoing import key_once_undone
from tests.admin.jobs import ended, expire, running, worker
from tests.admin.pages import ROOT, page, read, words
from tests.api.conftest import Caller
from tests.support.queue import claim, run
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db


def badges(client, path):
    markup = client.get(ROOT + path).text
    return re.findall(r'class="batch-badge" data-status="(\w+)"', markup)


def command(*arguments):
    call_command("batch", *map(str, arguments), stdout=(output := StringIO()))
    return output.getvalue()


def told(client, api, attempt):
    """The statuses that a job's latest attempt is given, and those of its execution."""
    latest, instance = attempt.current(), attempt.execution.job_instance_id
    paths = ["job/", f"job/{attempt.pk}/change/", f"catalogue/launches/{attempt.job_id}/"]
    of_job = {badges(client, path)[0] for path in paths}
    of_job.add(api.get(f"jobs/{latest.job_id}/").json()["shown_status"])
    of_job.add(api.get("jobs/").json()["results"][0]["shown_status"])
    of_job.add(json.loads(command("jobs", "--json"))[0]["shown_status"])
    paths = ["jobexecution/", page(attempt), "jobinstance/", f"jobinstance/{instance}/change/"]
    of_execution = {badges(client, path)[0] for path in paths}
    for route in ("executions", "instances"):
        of_execution.add(api.get(f"{route}/").json()["results"][0]["shown_status"])
    of_execution.add(command("history", "--execution", attempt.execution_id).split()[5][:-1])
    return of_job, of_execution


def after(attempt, *verbs):
    for verb in verbs:
        getattr(operations, verb)(attempt.execution_id)
    return attempt


def stopped(load):
    attempt = after(running(load), "stop")
    recovery.sweep(Job.objects.filter(pk=expire(attempt).pk))
    return attempt


def asleep(load):
    @batch_job
    def nap(run):
        run.sleep("nap", timedelta(hours=1))

    nap.enqueue()
    return run(*claim())


def undone(load):
    attempt = ended(load)
    key = key_once_undone(find_execution(attempt.execution_id).instance)
    JobInstance.objects.update(job_key=key)
    return attempt


STATES = {
    "undone": (undone, "UNDONE", "UNDONE"),
    "lost": (lambda load: expire(running(load)), "LOST", "LOST"),
    "stopping": (lambda load: after(running(load), "stop"), "STOPPING", "STOPPING"),
    "stopped": (stopped, "STOPPED", "STOPPED"),
    "asleep": (asleep, "WAITING", "WAITING"),
    "restart queued": (
        lambda load: after(ended(load, fail_at=15), "restart"),
        "RETRY_PENDING",
        "RESTART_QUEUED",
    ),
    "abandoned": (
        lambda load: after(ended(load, fail_at=15), "restart", "abandon"),
        "ABANDONED",
        "ABANDONED",
    ),
}


@pytest.mark.parametrize("state", STATES)
def test_every_front_end_agrees(admin_client, admin_user, load, state):
    reach, of_job, of_execution = STATES[state]
    api = Caller(Token.objects.create(user=admin_user).key)
    assert told(admin_client, api, reach(load)) == ({of_job}, {of_execution})


def test_no_table_says_running_under_a_lost_worker(admin_client):
    seen = []

    def look():
        paths = [page(attempt := expire(holder)), f"job/{holder.pk}/change/", "overview/"]
        paths += [f"jobinstance/{attempt.execution.job_instance_id}/change/"]
        seen.extend(set(badges(admin_client, path)) for path in paths)
        seen.append(set(badges(admin_client, f"job/{second.pk}/change/")) - {"QUEUED"})

    @batch_job(concurrency_key="one")
    def slow(run, tag: str):
        run.step("only", lambda step: look())

    holder, second = slow.enqueue(tag="a"), slow.enqueue(tag="b")
    run(*claim())
    assert seen == [{"LOST"}] * 5


def test_a_lost_child_and_a_lost_tick_are_not_running(admin_client):
    @batch_job
    def family(run):
        run.jobs("each", record, [{"number": 1}, {"number": 2}])

    family.enqueue()
    parent = run(*claim())
    expire(claim()[0])
    assert "All 2 Running 1 Worker lost 1" in read(admin_client, page(parent))

    row = operations.schedule("often", "record", Cron("0 * * * *", params={"number": 3}))
    operations.run_schedule("often")
    expire(*claim())
    assert set(badges(admin_client, f"schedule/{row.key}/change/")) == {"LOST"}
    assert "LOST" in command("ticks", "often")


def test_a_restart_that_never_ran_is_no_second_try(admin_client, load):
    failed = after(ended(load, fail_at=15), "restart")
    assert all("TRIED_AGAIN" in badges(admin_client, path) for path in ("job/", "overview/"))
    after(failed, "stop")
    assert badges(admin_client, "job/") == ["STOPPED", "FAILED"]
    assert "TRIED_AGAIN" not in badges(admin_client, "overview/")


def test_nobody_cancelled_a_job_that_raised_keyboard_interrupt(admin_client):
    @job
    def impatient():
        raise KeyboardInterrupt

    impatient.enqueue()
    text = read(admin_client, f"job/{run(*claim()).pk}/change/")
    assert "Stopped" in text
    assert "KeyboardInterrupt" in text
    assert not re.search("Cancelled|on request", text)


def test_an_abandoned_child_is_not_promised_a_retry(admin_client, load):
    @batch_job
    def family(run):
        run.jobs("each", load, [{"fail_at": 15}])

    parent = ended(family)
    assert "Retries the child jobs" in read(admin_client, page(parent))
    after(Job.objects.get(type="load"), "abandon")
    text = read(admin_client, page(parent))
    assert "Retries no child job 1 child job was abandoned" in text
    assert "All 1 Abandoned 1" in text
    after(parent, "restart")
    testing.drain(raise_errors=False)
    assert parent.current().reason.endswith("child 0: It was abandoned, and cannot run again.")


@partition
def quarter(run, number: int):
    run.chunks("copy", reader=range(10), writer=len)


def test_time_left_leaves_out_the_time_without_a_worker():
    @batch_job
    def spread(run):
        run.partitions("load", quarter, [{"number": number} for number in range(4)])

    spread.enqueue()
    parent = run(*claim())
    first, second, *_ = claim(4)
    for attempt, hours_ago in ((run(first), 2), (run(second), 1)):
        start = attempt.completion_time - timedelta(hours=hours_ago)
        rows = StepExecution.objects.filter(step_name__startswith=attempt.partition)
        rows.update(start_time=start, last_updated=start + timedelta(seconds=5))
    StepExecution.objects.filter(step_name="load").update(start_time=F("start_time") - timedelta(1))
    execution = find_execution(parent.execution_id)
    [step] = steps.of_execution(execution, partitions.attempts_in([execution.id]))
    assert (step.progress.rate, step.progress.left) == (2, timedelta(seconds=10))


def test_a_paused_queue_is_the_only_reason_of_a_job_with_a_rate():
    worker("record")
    operations.pause("default")
    limited = record.using(rate=Rate(5, per=60)).enqueue(number=1)
    admission.promote_due()
    assert [reason.cause for reason in waiting.reasons(limited.current())] == ["paused"]


@pytest.mark.parametrize(
    "path", ["job/?status=QUEUED", "overview/do/pause/", "catalogue/record/launch/"]
)
def test_what_an_expired_login_drops_is_reported(client, staff, path):
    user, queued = staff("cancel_job", "pause_queue", "launch_job"), record.enqueue(number=1)
    data = {"action": "cancel", "_selected_action": queued.pk, "only": "default", "job-number": 2}
    login = client.post(ROOT + path, data).url
    credentials = {"username": user.get_username(), "password": "password"}
    response = client.post(login, credentials, follow=True)
    assert words(response).count("Your login had expired, so nothing was done.") == 1
    assert response.redirect_chain[-1][0] == ROOT + path.removesuffix("do/pause/")
    assert (Job.objects.get().status, Queue.objects.count()) == ("QUEUED", 0)
