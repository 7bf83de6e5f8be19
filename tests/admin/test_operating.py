import logging

import pytest
from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.test import Client

from batchmeta import operations, testing
from batchmeta.admin.pages import verbs
from batchmeta.exceptions import BatchError
from batchmeta.models import Job, JobExecution, Queue
from batchmeta.operations.permissions import OPERATIONS
from tests.admin.jobs import define_load, ended, expire, running
from tests.admin.pages import ROOT, buttons, post, read

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def failed(load):
    return ended(load, fail_at=15)


def after(operation, job):
    operation(job.execution_id)
    return job


def without_job(job):
    Job.objects.all().delete()
    return job


def enqueued_anew(load):
    job = failed(load)
    load.enqueue(fail_at=15)
    return job


def key_taken(load):
    job = failed(load.using(concurrency_key="k", if_active="reject"))
    load.using(concurrency_key="k").enqueue(tag="other")
    return job


# How to get there, and what the execution's page and the job's page then offer.
STATES = {
    "completed": (ended, "", ""),
    "failed": (failed, "restart abandon", "retry"),
    "running": (running, "stop", "cancel"),
    "lease expired": (lambda load: expire(running(load)), "stop recover", "cancel"),
    "restart queued": (
        lambda load: after(operations.restart, failed(load)),
        "stop abandon",
        "cancel",
    ),
    "abandoned": (lambda load: after(operations.abandon, failed(load)), "", ""),
    "enqueued anew": (enqueued_anew, "abandon", ""),
    "key taken": (key_taken, "abandon", ""),
    "unrestartable": (lambda load: failed(define_load(restartable=False)), "abandon", ""),
    "foreign, running": (lambda load: without_job(running(load)), "stop recover", None),
    "foreign, failed": (lambda load: without_job(failed(load)), "abandon", None),
}


def accepted(names, key):
    found = []
    for name in names.split():
        with transaction.atomic():
            try:
                getattr(operations, name)(key)
                found.append(name)
            except BatchError:
                pass
            transaction.set_rollback(True)
    return found


@pytest.mark.parametrize("state", STATES)
def test_a_page_offers_exactly_what_operations_accept(admin_client, load, state):
    reach, on_execution, on_job = STATES[state]
    job = reach(load)
    offered = buttons(admin_client, f"jobexecution/{job.execution_id}/change/")
    assert offered == on_execution.split()
    assert offered == accepted("stop restart abandon recover", job.execution_id)
    if on_job is not None:
        offered = buttons(admin_client, f"job/{job.pk}/change/")
        assert offered == on_job.split() == accepted("cancel retry", job.job_id)


def test_nothing_is_offered_twice_or_on_a_superseded_execution(admin_client, load):
    first = after(operations.restart, failed(load))
    testing.drain()
    stopping = after(operations.stop, running(load, tag="b"))
    for job in (first, stopping):
        assert buttons(admin_client, f"jobexecution/{job.execution_id}/change/") == []
        assert buttons(admin_client, f"job/{job.pk}/change/") == []


def execution_status(job):
    return JobExecution.objects.get(pk=job.execution_id).status


def job_status(job):
    return job.current().status


# Where the verb is legal, what shows its effect, and that effect.
EFFECTS = {
    "stop": (running, execution_status, "STOPPING"),
    "restart": (failed, job_status, "RETRY_PENDING"),
    "abandon": (failed, execution_status, "ABANDONED"),
    "recover": (lambda load: expire(running(load)), execution_status, "FAILED"),
    "cancel": (lambda load: load.enqueue(), job_status, "CANCELLED"),
    "retry": (failed, job_status, "RETRY_PENDING"),
}


def codename(verb):
    return OPERATIONS[verb].removeprefix("batchmeta.")


@pytest.mark.parametrize("in_bulk", [False, True], ids=["page", "bulk"])
@pytest.mark.parametrize("verb", EFFECTS)
def test_each_verb_has_its_own_permission_and_is_logged(client_with, load, caplog, verb, in_bulk):
    reach, observe, effect = EFFECTS[verb]
    job = reach(load)
    model, pk = (
        ("job", job.pk) if verb in ("cancel", "retry") else ("jobexecution", job.execution_id)
    )
    path, data = f"{model}/{pk}/do/{verb}/", {"confirmed": ""}
    if in_bulk:
        path, data = f"{model}/", data | {"action": verb, "_selected_action": pk, "index": 0}
    before, page = observe(job), f"{model}/{pk}/change/"

    outsider = client_with(*(codename(other) for other in OPERATIONS if other != verb))
    assert verb not in buttons(outsider, page)
    assert outsider.post(ROOT + path, data).status_code == (302 if in_bulk else 403)
    operator = client_with(codename(verb))
    assert operator.get(ROOT + path, data).status_code == (400 if in_bulk else 302)
    assert observe(job) == before
    assert not LogEntry.objects.exists()

    with caplog.at_level(logging.INFO, "batchmeta"):
        assert f"{verbs.VERBS[verb].past_tense}: 1 " in post(operator, path, **data)
    assert observe(job) == effect
    assert f"{verbs.VERBS[verb].past_tense} by staff1" in read(operator, page)
    assert f"{verbs.VERBS[verb].past_tense} by 'staff1'" in caplog.text


def test_abandoning_asks_first(admin_client, load):
    job = failed(load)
    text = post(admin_client, f"jobexecution/{job.execution_id}/do/abandon/")
    assert "Abandon 1 execution? This closes the instance for good" in text
    assert execution_status(job) == "FAILED"


def test_a_bulk_action_does_what_is_legal_and_explains_the_rest(admin_client, load):
    jobs = [failed(load), ended(load, tag="b")]
    selected = [job.execution_id for job in jobs]
    text = post(admin_client, "jobexecution/", action="restart", index=0, _selected_action=selected)
    assert "Restarted: 1 execution. Cannot restart: load is already complete" in text
    assert [job_status(job) for job in jobs] == ["RETRY_PENDING", "COMPLETED"]
    assert LogEntry.objects.count() == 1


def test_queues_pause_and_resume(client_with):
    def paused():
        return set(Queue.objects.filter(paused_at__isnull=False).values_list("name", flat=True))

    pauser, resumer = client_with("pause_queue"), client_with("resume_queue")
    assert resumer.post(f"{ROOT}overview/do/pause/", {"queue": "mail"}).status_code == 403
    assert "Paused: 2 queues." in post(pauser, "overview/do/pause/", queue=["mail", "media"])
    assert pauser.post(f"{ROOT}overview/do/resume/", {"queue": "mail"}).status_code == 403
    post(resumer, "overview/do/resume/", only="mail", queue="media")
    assert "Cannot pause: queue:" in post(pauser, "overview/do/pause/", queue="not a name")
    assert paused() == {"media"}
    assert LogEntry.objects.count() == 3


def test_history_is_never_editable(admin_client, admin_user, load):
    job = failed(load)
    for model, pk in [("job", job.pk), ("jobexecution", job.execution_id)]:
        for path in ("add/", f"{pk}/delete/", f"{pk}/do/pause/"):
            assert admin_client.post(f"{ROOT}{model}/{path}").status_code == 404
        post(admin_client, f"{model}/{pk}/change/", status="COMPLETED")
        post(admin_client, f"{model}/", action="delete_selected", _selected_action=pk, post="yes")
    forger = Client(enforce_csrf_checks=True)
    forger.force_login(admin_user)
    assert forger.post(f"{ROOT}job/{job.pk}/do/retry/").status_code == 403
    assert (job_status(job), execution_status(job)) == ("FAILED", "FAILED")
