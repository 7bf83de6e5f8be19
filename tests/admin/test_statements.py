"""A page never claims what is not so, and an action does what it says."""

import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from batchmeta import Cron, File, Retry, batch_job, job, operations, partition, testing
from batchmeta.models import Job, Schedule, StepExecution, Worker, clock
from batchmeta.reports import overview, search
from batchmeta.repository.storage import DatabaseStorage
from tests.admin.jobs import claimed, ended, expire, running, worker
from tests.admin.pages import ROOT, listed, page, post, read
from tests.support.queue import claim, run

pytestmark = pytest.mark.django_db


def act(client, model, action, selected, **more):
    return post(client, f"{model}/", action=action, index=0, _selected_action=selected, **more)


@pytest.fixture
def fails():
    @job(retry=Retry(attempts=3, backoff=0))
    def fails(number: int = 0):
        raise OSError("The share is gone")

    return fails


def test_stopping_an_old_execution_leaves_the_newer_one_running(admin_client, load):
    old = ended(load, fail_at=15)
    newer = running(load, fail_at=15)
    assert "Cannot stop" in act(admin_client, "jobexecution", "stop", [old.execution_id])
    assert (newer.current().status, newer.current().execution.status) == ("RUNNING", "STARTED")


def test_a_job_is_retried_once_however_many_of_its_attempts_are_selected(admin_client, fails):
    for number in range(2):
        ended(fails, number=number)
    assert read(admin_client, "job/", status="FAILED").count("Tried again") == 4
    attempts = list(Job.objects.values_list("pk", flat=True))
    assert "Retried: 2 jobs." in act(admin_client, "job", "retry", attempts)
    assert Job.objects.live().count() == 2


def test_select_all_acts_on_those_that_are_listed(admin_client, fails, monkeypatch):
    monkeypatch.setattr(search, "MOST_LISTED", 2)
    first, *others = fails.enqueue_many({"number": n} for n in range(3))
    data = {"action": "cancel", "index": 0, "select_across": 1, "_selected_action": others[0].pk}
    asked = admin_client.post(f"{ROOT}job/", data)
    assert "Cancelled: 2 jobs." in post(
        admin_client, "job/", **data, confirmed=asked.context["ids"]
    )
    assert list(Job.objects.live()) == [first]


def test_a_form_that_is_sent_twice_launches_once(admin_client, fails):
    for _ in range(2):
        post(admin_client, "catalogue/fails/launch/", click="one", **{"job-number": 1})
    assert Job.objects.count() == 1


def test_storage_that_cannot_be_written_is_an_error_of_the_field(admin_client, monkeypatch):
    @job
    def send(file: File):
        pass

    def refuse(*args):
        raise PermissionError

    monkeypatch.setattr(DatabaseStorage, "_save", refuse)
    sent = {"job-file": SimpleUploadedFile("a.csv", b"never stored")}
    assert "could not be stored" in post(admin_client, "catalogue/send/launch/", **sent)


@partition
def share(run, start: int):
    run.chunks("copy", reader=range(start, start + 10), writer=len)


def test_every_page_marks_a_lost_worker(admin_client):
    @batch_job
    def spread(run):
        run.partitions("load", share, [{"start": 0}, {"start": 10}])

    spread.enqueue()
    parent = run(*claim())
    done, lost = claim(2)
    run(done)
    paths = ["overview/", "job/", "jobexecution/", "jobinstance/", page(parent)]
    paths += [f"job/{parent.pk}/change/", f"catalogue/launches/{parent.job_id}/"]
    assert [path for path in paths if "Worker lost" in read(admin_client, path)] == []
    expire(lost)
    assert [path for path in paths if "Worker lost" not in read(admin_client, path)] == []
    assert "Running 1" not in read(admin_client, f"job/{parent.pk}/change/")
    assert not re.search(r"1 running|about .* left|records/s", read(admin_client, page(parent)))


def test_a_step_whose_worker_is_lost_says_so(admin_client):
    texts = []

    def look():
        step = StepExecution.objects.get()
        for path in ("stepexecution/", f"stepexecution/{step.pk}/change/", page(expire(job))):
            texts.append(read(admin_client, path))

    @batch_job
    def slow(run):
        run.chunks("copy", reader=range(2), writer=len, chunk_size=1, throttle=look)

    job = slow.enqueue()
    run(*claim())
    assert ["Worker lost" in text for text in texts[:3]] == [True] * 3
    assert not re.search(r"about .* left|records/s", " ".join(texts))


def test_cancelling_a_running_job_only_asks(admin_client, fails):
    job = claimed(fails)
    text = post(admin_client, f"job/{job.pk}/do/cancel/")
    assert "Asked to cancel by admin" in text
    assert "Cancelled" not in text


def test_a_requested_stop_does_not_read_as_an_error(admin_client, load):
    load.enqueue()
    [job] = claim()
    operations.cancel(job.job_id)
    job = run(job)
    for path in ("job/", "overview/", f"job/{job.pk}/change/"):
        assert "JobCancelled" not in read(admin_client, path)


def test_a_schedule_whose_job_is_only_queued_has_not_run(admin_client, fails):
    operations.schedule("often", "fails", Cron("0 * * * *"))
    testing.tick(timedelta(hours=1))
    Schedule.objects.update(next_tick=clock.from_now(-3600))
    text = read(admin_client, "schedule/")
    assert "Last run" not in text
    assert "Queued" in text
    assert "overdue" in text.lower()


def test_a_stopping_worker_is_listed_but_not_available(admin_client, fails):
    fails.enqueue()
    worker("fails")
    Worker.objects.update(stopping=True)
    assert "worker-0 Stopping" in read(admin_client, "overview/")
    assert "Every worker is stopping" in read(admin_client, "overview/")


def test_an_abandoned_execution_is_no_open_failure(admin_client, load):
    job = ended(load, fail_at=15)
    operations.abandon(job.execution_id)
    assert "Nothing has failed." in read(admin_client, "overview/")
    assert "Abandoned" in read(admin_client, "job/", status="FAILED")


def test_jobs_behind_a_held_key_are_not_ready(fails):
    for number in range(3):
        fails.using(concurrency_key="one").enqueue(number=number)
    [queue] = [state for state in overview.queue_states() if state.name == "default"]
    assert (queue.depth, queue.blocked) == (1, 2)


@pytest.mark.parametrize(
    "term", ["ync_prod", "SYNC", "file=products.csv", "full=False", "sync full=false", "PRODUCTS"]
)
def test_search_finds(admin_client, term, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    @batch_job
    def sync_products(run, file: File, full: bool = False):
        run.step("only", lambda step: None)

    @batch_job
    def other(run, full: bool = True):
        pass

    ended(other)
    found = ended(sync_products, file=operations.upload(SimpleUploadedFile("products.csv", b"")))
    assert listed(admin_client, "job", q=term) == [found.pk]
    assert listed(admin_client, "jobexecution", q=term) == [found.execution_id]
    assert "products.csv" in read(admin_client, "jobexecution/")


def test_filters_know_what_is_only_in_the_data(admin_client, fails):
    waiting = fails.using(queue="rare").enqueue()
    Job.objects.update(type="removed_long_ago")
    assert listed(admin_client, "job", status="waiting") == [waiting.pk]
    markup = admin_client.get(f"{ROOT}job/").text
    assert all(link in markup for link in ("?queue=rare", "?name=removed_long_ago"))
    assert "Enter a valid date" in read(admin_client, "job/", until="soon")


def test_no_link_leads_to_a_refusal(client_with, load):
    ended(load, fail_at=15)
    for model in ("job", "jobexecution", "jobinstance", "stepexecution", "queue"):
        client, todo, seen = client_with(f"view_{model}", view=False), [ROOT], set()
        while todo:
            response = client.get(path := todo.pop(), follow=True)
            assert response.status_code == 200, (model, path)
            text = "" if response.streaming else response.text
            links = set(re.findall(rf'href="({ROOT}[^"?]*)"', text)) - seen
            seen |= links
            todo += links


def test_recent_actions_lead_a_launcher_to_their_own_launch(client_with):
    client, other = (client_with("launch_job_import_atlas", view=False) for _ in range(2))
    launched = client.post(f"{ROOT}catalogue/import_atlas/launch/", {"job-directory": "d"})
    path = f"{ROOT}job/{(pk := Job.objects.get().pk)}/change/"
    assert f'<a href="{path}">import_atlas {pk}</a>' in client.get("/admin/").text
    assert (client.get(path).url, other.get(path).status_code) == (launched.url, 403)


def test_a_field_that_was_emptied_does_not_run_with_its_default(admin_client, fails):
    assert "is required" in post(admin_client, "catalogue/fails/launch/", **{"job-number": ""})
    assert not Job.objects.exists()
