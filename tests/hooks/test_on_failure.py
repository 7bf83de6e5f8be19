"""ON_FAILURE queues a job for each final failure. The one that ships mails ADMINS."""

from uuid import UUID

import django
import pytest
from django.core import mail
from django.urls import reverse

from batchmeta import Retry, Secret, batch_job, job, operations, partition, testing
from batchmeta.checks import check_deployment
from batchmeta.definitions import registry
from batchmeta.jobs import mail as shipped
from batchmeta.models import Job
from batchmeta.queue.limits import rates
from tests.support.queue import claim, run

pytestmark = pytest.mark.django_db


def drain(**options):
    return testing.drain(raise_errors=False, **options)


@pytest.fixture
def mails(configure, settings, mailoutbox):
    configure(ON_FAILURE="batchmeta.mail_admins")
    address = "ops@shop.example"
    settings.ADMINS = [address if django.VERSION >= (6, 0) else ("Ops", address)]
    settings.ALLOWED_HOSTS = ["localhost", ".shop.example"]
    return mailoutbox


def share(run):
    raise ValueError


def test_only_final_failures_are_told(work, tell, told, configure, monkeypatch):
    monkeypatch.setattr(registry, "partitions", dict(registry.partitions))
    configure(ON_FAILURE="tell")
    body = partition(name="failing_share")(share)

    @job(retry=Retry(attempts=2))
    def twice():
        raise ValueError

    @batch_job
    def parent(run):
        run.partitions("all", body, {"a": {}, "b": {}})

    work.enqueue()
    operations.cancel(work.enqueue().job_id)
    twice.enqueue()
    parent.enqueue()
    drain()
    assert sorted(told) == [("parent", 1, "FAILED"), ("twice", 2, "FAILED")]


def test_a_process_without_the_code_queues_it_too(work, tell, told, configure):
    configure(ON_FAILURE="tell")
    del registry.definitions["tell"]
    work.enqueue(problem="No.")
    drain()
    registry.register(tell)
    drain()
    assert told == [("work", 1, "FAILED")]


def test_it_never_alerts_on_itself_or_on_what_it_queues(work, configure):
    configure(ON_FAILURE="alert")

    @job
    def after(job_id: UUID):
        raise ValueError

    @batch_job(on_finish=after)
    def alert(run, job_id: UUID):
        run.step("chat", lambda step: work.enqueue(problem="The chat is down."))
        run.jobs("page", work, [{"problem": "The pager is down."}])

    work.enqueue(problem="No.")
    ended = drain(limit=20)
    assert sorted(job.type for job in ended) == ["after", "alert", "work", "work", "work"]
    assert {job.status for job in ended} == {"FAILED"}


def test_the_mail_has_the_reason_and_a_link_but_no_secret(mails):
    @job(labels={"tenant": "acme"})
    def pull(token: Secret[str]):
        raise OSError(f"{token.get_secret_value()} is refused")

    failed = pull.enqueue(token="hunter2")
    drain()
    [sent] = mails
    assert (sent.to, sent.subject) == (["ops@shop.example"], "[Django] Job pull failed")
    assert "OSError: ********** is refused" in sent.body
    assert "hunter2" not in sent.body
    assert f"Job {failed.job_id} of acme" in sent.body
    link = reverse("admin:batchmeta_job_change", args=[failed.pk])
    assert f"https://shop.example{link}" in sent.body
    assert Job.objects.get(type="batchmeta.mail_admins").tenant == ""


def test_a_flood_is_one_mail_a_minute_that_counts_every_failure(work, mails, monkeypatch):
    monkeypatch.setattr(shipped, "PAGE", 7)
    work.enqueue(problem="First.")
    drain(keep_rates=True)
    for number in range(30):
        work.enqueue(problem=f"Number {number % 12}.")
        drain(keep_rates=True)
    job(name="rare")(lambda: 1 / 0).enqueue()
    drain(keep_rates=True)
    assert len(mails) == 1

    rates.review_all(forget_starts=True)
    drain(keep_rates=True)
    assert [sent.subject for sent in mails][1:] == ["[Django] 31 jobs failed"]
    for words in ("work failed 30 times", "Number 9.", "And 4 more", "?name=work&", "ZeroDivision"):
        assert words in mails[1].body
    assert not Job.objects.live()


def test_no_failure_is_lost_while_the_mail_server_is_down(work, mails, monkeypatch):
    work.enqueue_many([{"problem": "No."}] * 3)
    for claimed in claim():
        run(claimed)
    with monkeypatch.context() as down:
        down.setattr(mail, "mail_admins", lambda *_: 1 / 0)
        assert run(*claim()).status == "FAILED"
    drain()
    assert [sent.subject for sent in mails] == ["[Django] 3 jobs failed"]


@pytest.mark.once
def test_a_deploy_check_finds_that_there_are_no_admins(mails, settings):
    assert "batchmeta.W006" not in [each.id for each in check_deployment()]
    settings.ADMINS = []
    assert "batchmeta.W006" in [each.id for each in check_deployment()]
