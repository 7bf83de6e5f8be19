import pytest

from batchmeta import Retry, job, operations, testing
from batchmeta.queue import admission
from batchmeta.reports import waiting
from tests.admin.jobs import claimed, ended, expire, worker
from tests.admin.pages import read


@pytest.fixture
def mail(db):
    @job(queue="mail", retry=Retry(attempts=2))
    def mail(fails: bool = False):
        if fails:
            raise TimeoutError("No answer")

    return mail


@pytest.fixture
def why(admin_client):
    return lambda job: read(admin_client, f"job/{job.job_id}/change/")


def test_no_worker_for_its_queue_or_its_name(mail, why):
    waiting_job = mail.enqueue()
    worker("mail", queues=["default"])
    assert "No live worker serves the queue mail" in why(waiting_job)
    worker("other")
    assert "No live worker of the queue mail knows a job named mail" in why(waiting_job)
    worker("mail")
    assert "It is next in the queue mail" in why(waiting_job)


def test_every_obstacle_is_named(mail, why):
    later = mail.using(run_after=3630).enqueue()
    operations.pause("mail")
    assert [r.cause for r in waiting.reasons(later)] == ["not_due", "paused", "no_worker"]
    assert ", in 1 h. The queue mail is paused." in why(later)


def test_the_holder_of_its_key_is_named(mail, why):
    worker("mail")
    holder, _, last = mail.using(concurrency_key="k").enqueue_many([{}] * 3)
    admission.promote_due()
    assert f"key k is held by mail {holder.pk} Queued with 1 more in line before it" in why(last)
    assert "It is next in the queue" in why(holder)


def test_those_ahead_are_those_that_run_first(mail, why, monkeypatch):
    worker("mail")
    mail.using(queue="other").enqueue()
    mail.using(run_after=60).enqueue()
    jobs = [mail.using(priority=priority).enqueue() for priority in (0, 5, 0, -1, 5)]
    ahead = {job.pk: waiting.reasons(job.current())[0].ahead for job in jobs}
    assert "4 jobs are ahead of it" in why(jobs[3])
    monkeypatch.setattr(waiting, "MOST_COUNTED", 2)
    assert "2+ jobs are ahead of it" in why(jobs[3])
    assert [ahead[job.pk] for job in testing.drain(queues=["mail"])] == [0, 1, 2, 3, 4]


def test_a_lost_lease_is_pointed_out(mail, why):
    held = claimed(mail)
    assert "stopped renewing" not in why(held)
    assert "stopped renewing the lease" in why(expire(held))


def test_every_attempt_is_shown_with_its_worker_and_error(mail, why):
    last = ended(mail, fails=True)
    text = why(last)
    assert f"2 Failed {last.worker_id}" in text
    assert f"1 Failed {last.worker_id}" in text
    assert text.count('raise TimeoutError("No answer")') == 3
    assert "Why it is not running" not in text
