"""What processes of two releases do on one database. See test_rolling.py."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

import batchmeta
from batchmeta import Cron, operations
from batchmeta.exceptions import IllegalTransition, Refusal
from batchmeta.models import Job, JobExecution, JobInstance, Schedule, StepExecution
from tests.release.shop import jobs
from tests.release.shop.common import CORRECTED, CSV, latest, let_time_pass, upload, work
from tests.release.shop.jobs import load, note, parted, sell

API = "/api/v1"
ADMIN = "/admin/batchmeta"


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser("operator")


def upgrade_and_enqueue():
    """The new release, while an old worker serves the queue "old"."""
    call_command("migrate", verbosity=0)
    _enqueue("new", "old")
    parted.using(queue="old").enqueue()
    _fail(load.using(queue="old"), tag="new-begun", file=upload("sales.csv"))
    operations.retry(latest("new-begun").job_id)
    load.run(tag="new-done", file=upload("sales.csv"))


def serve():
    """The old release's web process."""
    _enqueue("old", "new")
    _fail(load.using(queue="new"), tag="old-begun", file=upload("sales.csv"))
    client = _client()
    failed = latest("old-begun").execution_id
    assert client.post(f"{API}/executions/{failed}/restart/").status_code < 300

    def launch(tag):
        file = SimpleUploadedFile("sales.csv", CSV.encode())
        stored = client.post(f"{API}/uploads/", {"file": file}).json()["file"]
        body = {"type": "load", "payload": {"tag": tag, "file": stored}}
        return client.post(f"{API}/jobs/", body, "application/json")

    assert launch("old-api").status_code < 300
    assert launch("new-done").status_code == 409
    form = {"job-tag": "old-admin", "job-number": 1}
    assert client.post(f"{ADMIN}/catalogue/note/launch/", form).status_code == 302
    unwanted = sell.using(run_after=3600).enqueue(tag="unwanted")
    assert client.post(f"{API}/jobs/{unwanted.job_id}/cancel/").status_code < 300
    for verb in ("pause", "resume"):
        assert client.post(f"{API}/queues/new/{verb}/").status_code < 300


def browse_and_prune():
    browse()
    operations.prune(timedelta(0))


def browse():
    client = _client()
    lists = ["overview", "catalogue", "job", "jobinstance", "jobexecution", "stepexecution"]
    pages = [f"{ADMIN}/{name}/" for name in lists]
    routes = [
        "jobs",
        "instances",
        "executions",
        "steps",
        "queues",
        "workers",
        "schedules",
        "metrics",
    ]
    pages += [f"{API}/{route}/" for route in routes]
    for model in (Job, JobInstance, JobExecution, StepExecution):
        keys = model.objects.values_list("pk", flat=True)
        pages += [f"{ADMIN}/{model._meta.model_name}/{pk}/change/" for pk in keys]
    for page in pages:
        assert client.get(page, follow=True).status_code == 200, page


def use_new_features():
    """The new release, with no worker running."""
    call_command("migrate", verbosity=0)
    note.using(labels={"tenant": "acme"}).enqueue(tag="labelled")
    note.using(fair_key="acme").enqueue(tag="fair")
    limited = note.using(concurrency_key="two", concurrency=2)
    limited.enqueue_many({"tag": "limited", "number": number} for number in range(1, 7))
    operations.schedule("live", "note", Cron("0 0 29 2 *", zone="UTC", params={"tag": "live"}))

    failed = _fail(load, tag="corrected", file=upload("wrong.csv"))
    operations.restart(failed.id, {"file": upload("right.csv", CORRECTED)})
    _fail(load, tag="renamed", file=upload("sales.csv"))
    load.enqueue(tag="renamed", file=upload("sales (1).csv"))
    table = batchmeta.Table(
        upload("german.csv", CSV.replace("number", "Zahl")), columns={"Zahl": "number"}
    )
    jobs.load_table.enqueue(tag="table", table=table)
    jobs.load_table.using(preview=True).enqueue(tag="preview", table=upload("sales.csv"))
    jobs.export.enqueue(tag="exported")

    jobs.fan_out.using(queue="parents").enqueue(tag="child", queue="default")
    jobs.fan_out.using(queue="parents").enqueue(tag="batch-child", queue="default", batch=True)
    work("parents")
    # After that worker, which would have dealt with these.
    for number in (1, 2):
        note.using(rate=batchmeta.Rate(1, per=3600)).enqueue(tag="rated", number=number)
    Schedule.objects.filter(name="live").update(next_tick=datetime(2024, 2, 29, tzinfo=UTC))


def meet_new_features():
    """The old release's worker and web process. Print how the attempts of each tag stand."""
    work("default")
    browse()
    found = {}
    for job in Job.objects.exclude(type="fan_out").order_by("pk"):
        found.setdefault(job.payload["tag"], []).append(f"{job.status} {job.reason}".strip())
    print(json.dumps(found))


def finish():
    """The new release, once the old one has gone."""
    let_time_pass()
    work()
    for job in Job.objects.filter(status="FAILED").order_by("-pk"):
        with suppress(IllegalTransition, Refusal):
            operations.retry(job.job_id)
    work()


def _enqueue(tag, queue):
    sell.using(queue=queue).enqueue_many({"tag": tag, "number": n} for n in (1, 2))
    note.using(queue=queue, idempotency_key=tag).enqueue(tag=tag, number=3)
    # Workers of both releases pass this key on to each other.
    for number, each in enumerate(["old", "new", "old"], 4):
        note.using(queue=each, concurrency_key="shared").enqueue(tag=tag, number=number)


def _fail(definition, **parameters):
    """Have an import commit some chunks and then fail."""
    os.environ["FAULT"] = "raise"
    execution = definition.run(**parameters)
    del os.environ["FAULT"]
    assert execution.steps[-1].write_count == 3
    return execution


def _client():
    (client := Client()).force_login(User.objects.get())
    return client
