from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from batchmeta import Secret, job, operations, testing
from batchmeta.models import Job
from batchmeta.reports import search
from tests.admin.jobs import ended
from tests.admin.pages import ROOT, every_page, listed, read, words

MODELS = ["job", "jobexecution", "jobinstance", "stepexecution"]


@pytest.fixture
def mail(db):
    @job(queue="mail")
    def mail(order_id: int = 0, note: str = "", token: Secret[str] | None = None):
        pass

    return mail


def rows_of(attempt):
    execution = attempt.execution
    return {
        "job": [attempt.pk],
        "jobexecution": [execution.pk],
        "jobinstance": [execution.job_instance_id],
        "stepexecution": list(execution.steps.order_by("-pk").values_list("pk", flat=True)),
    }


def test_every_list_filters_and_searches(admin_client, load):
    done, failed = rows_of(ended(load, tag="Spring")), rows_of(ended(load, tag="fall", fail_at=15))
    soon = f"{timezone.now() + timedelta(minutes=2):%Y-%m-%dT%H:%M}"
    for model in MODELS:
        both = failed[model] + done[model]
        assert listed(admin_client, model) == both
        assert listed(admin_client, model, status="FAILED") == failed[model][:1]
        assert listed(admin_client, model, name="load") == both
        assert listed(admin_client, model, name="gone") == []
        assert listed(admin_client, model, until=soon) == both
        assert listed(admin_client, model, **{"from": soon}) == []
        assert listed(admin_client, model, q="sPrin") == done[model]
        assert listed(admin_client, model, q="tag=fall") == failed[model]
        assert listed(admin_client, model, q="tag=fal") == []
        assert listed(admin_client, model, q="fail_at=15") == failed[model]
        assert listed(admin_client, model, q="fall", name="gone") == []
        assert done[model][0] in listed(admin_client, model, q=done[model][0])


def test_an_instance_has_the_status_of_its_latest_execution(admin_client, load):
    failed = ended(load, fail_at=15)
    operations.restart(failed.execution_id)
    testing.drain()
    instance = failed.execution.job_instance
    assert listed(admin_client, "jobinstance", status="FAILED") == []
    assert listed(admin_client, "jobinstance", status="COMPLETED") == [instance.pk]
    assert listed(admin_client, "jobinstance", q=instance.job_key) == [instance.pk]


def test_jobs_are_found_by_id_key_and_parameter(admin_client, mail):
    first = mail.using(idempotency_key="receipt-7").enqueue(note='Zoë said "50%"')
    second = mail.using(concurrency_key="customer-1", queue="slow").enqueue()
    operations.cancel(first.job_id)
    again = operations.retry(first.job_id)
    lineage = {first.pk, again.pk}
    for term in (first.job_id, again.job_id.hex, "receipt-7", "Zoë", '"50%"'):
        assert set(listed(admin_client, "job", q=term)) == lineage
    assert listed(admin_client, "job", q="customer-1") == [second.pk]
    assert listed(admin_client, "job", queue="mail") == [again.pk]
    assert listed(admin_client, "job", status="QUEUED") == [second.pk]


def test_payloads_are_searched_among_the_newest_that_the_filters_leave(
    admin_client, mail, monkeypatch
):
    monkeypatch.setattr(search, "MOST_SEARCHED", 2)
    old, *_ = mail.enqueue_many({"order_id": n} for n in range(3))
    operations.cancel(old.job_id)
    assert listed(admin_client, "job", q="order_id=0") == []
    assert listed(admin_client, "job", q="order_id=0", status="CANCELLED") == [old.pk]


def test_a_secret_cannot_be_guessed_by_search_or_lookup(admin_client, mail):
    mail.enqueue(token="hunter2")
    assert listed(admin_client, "job", q="hunter") == []
    assert listed(admin_client, "job", q="token=hunter2") == []
    assert admin_client.get(f"{ROOT}job/?secrets__token__startswith=h").status_code == 400


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.slow
def test_odd_input_is_no_server_error(admin_client, load, model):
    ended(load)
    for term in ("9" * 40, "²", "a.b=", "a__b=c", "'; --", "%", "x" * 5000):
        assert listed(admin_client, model, q=term) == []
    assert "Null characters are not allowed" in read(admin_client, f"{model}/", q="\x00")
    assert admin_client.get(f"{ROOT}{model}/", {"name": "\x00"}).url.endswith("?e=1")
    for query in ({"from": "yesterday"}, {"until": "0001-01-01"}):
        assert listed(admin_client, model, **query) == []
    assert listed(admin_client, model, o="1.2.3") == listed(admin_client, model)
    for key in ("0", "x", "9" * 40, "%00"):
        assert "There is no such" in words(
            admin_client.get(f"{ROOT}{model}/{key}/change/", follow=True)
        )


def test_a_search_of_history_finds_the_newest_however_old(admin_client, load, monkeypatch):
    monkeypatch.setattr(search, "MOST_LISTED", 1)
    rows = [rows_of(ended(load, tag=tag)) for tag in ("day-a", "day-b", "day-c")]
    for model in MODELS[1:]:
        assert listed(admin_client, model, q="day")[0] == rows[-1][model][0]
        assert listed(admin_client, model, q="day-a")[0] == rows[0][model][0]
        assert "Only the newest" in read(admin_client, f"{model}/?q=day")


def test_the_count_is_capped(admin_client, mail, monkeypatch):
    monkeypatch.setattr(search, "MOST_LISTED", 60)
    mail.enqueue_many({} for _ in range(59))
    assert "Only the newest" not in read(admin_client, "job/")
    mail.enqueue_many({} for _ in range(11))
    assert "Only the newest 60 are listed" in read(admin_client, "job/")
    assert len(listed(admin_client, "job", p=2)) == 10


def test_queries_do_not_grow_with_rows(admin_client, load, mail):
    def counts(attempt):
        found = []
        for path in every_page(attempt):
            with CaptureQueriesContext(connection) as queries:
                read(admin_client, path)
            found.append(len(queries))
        return found

    first = ended(load, fail_at=15)
    ended(mail)
    counts(first)  # Fills the cache of content types.
    before = counts(first)
    for tag in "bcd":
        last = ended(load, tag=tag, fail_at=25)
        ended(mail)
    assert Job.objects.count() == 8
    assert counts(last) == before
