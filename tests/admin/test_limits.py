"""Limits in the admin."""

import pytest

from batchmeta import Rate
from batchmeta.queue import admission
from tests.admin.jobs import worker
from tests.admin.pages import read
from tests.support.queue import claim
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db


@pytest.fixture
def why(admin_client):
    worker("record")
    return lambda job: read(admin_client, f"job/{job.job_id}/change/")


def enqueue(count, **options):
    jobs = record.using(**options).enqueue_many([{"number": 1}] * count)
    admission.promote_due()
    return jobs


def test_a_job_behind_a_rate_says_when_there_is_room(why):
    *_, last = enqueue(4, rate=Rate(2, per=7200, key="<b>crm"))
    text = why(last)
    assert "It waits for the rate <b>crm of 2 per 2 h. 1 more job is in line before it." in text
    assert "The jobs that it let through have not started yet." in text
    admission.note_starts(dict.fromkeys(claim(), 1800))
    assert "There is room again in 1 h" in why(last)


def test_a_job_behind_several_holders_says_so_once(why):
    first, *_, last = enqueue(4, concurrency_key="k", concurrency=3)
    text = why(last)
    assert f"key k is held by record {first.pk} Queued and 2 other jobs" in text
    assert text.count("is held by") == 1
    assert "Concurrency key k 3 at once" in text


def test_a_job_with_a_fair_key_counts_only_that_keys_jobs_as_ahead(why):
    *_, last = enqueue(3, fair_key="big")
    [small] = enqueue(1, fair_key="small")
    assert "Fair key big" in why(last)
    assert "It waits for a turn of the fair key big. 2 more jobs are in line" in why(last)
    assert "in line before it" not in why(small)


def test_the_overview_lists_the_lines(admin_client):
    assert "Limits with jobs in line" not in read(admin_client, "overview/")
    enqueue(5, rate=Rate(2, per=7200, key="<b>crm"))
    enqueue(4, concurrency_key="k", concurrency=3)
    enqueue(6, fair_key="big")
    text = read(admin_client, "overview/")
    assert "k 3 at once 3 1 <b>crm 2 per 2 h 2 3 big Takes turns 0 6" in text
