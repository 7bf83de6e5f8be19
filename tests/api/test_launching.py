import json
from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction

from batchmeta import batch_job, job, testing
from batchmeta.api import limits
from batchmeta.databases import dialect
from batchmeta.models import Job
from tests.api.conftest import ROOT, ok, problem
from tests.support.queue import elsewhere


def test_a_job_is_enqueued_with_its_options(api, double):
    options = {"queue": "maths", "priority": 7, "concurrency_key": " k ", "if_active": "reject"}
    response = api.launch("double", {"number": 2}, run_after="2100-01-01T23:00:00+23:00", **options)
    body, row = ok(response, 201), Job.objects.get()
    assert {name: getattr(row, name) for name in options} == options
    assert body["payload"] == {"number": 2, "fail": 0, "token": None}
    assert body["not_before"] == "2100-01-01T00:00:00Z"
    assert (
        ok(api.get(response["Location"]))
        | {"unfinished_execution_id": None, "earlier_import": None}
        == body
    )
    again = api.launch("double", {"number": 3}, **options)
    problem(again, 409, "concurrency_key_active")


def test_a_number_is_a_delay_in_a_form_too(api, double):
    for response in (
        api.launch("double", {"number": 1}, run_after=3600),
        api.form(type="double", payload__number="1", run_after="3600"),
    ):
        due = datetime.fromisoformat(ok(response, 201)["not_before"])
        assert timedelta(minutes=50) < due - datetime.now(UTC) <= timedelta(hours=1)


def test_a_repeated_key_gives_the_same_job(api, double):
    def send(number, key="k", **more):
        body = {"type": "double", "payload": {"number": number}, **more}
        return api.post("jobs/", body, idempotency_key=key)

    first = ok(send(1), 201)
    testing.drain()
    repeat = ok(send(1), 200)
    assert (repeat["job_id"], repeat["result"]) == (first["job_id"], 2)
    assert ok(api.launch("double", {"number": 1}, idempotency_key="k"))["job_id"] == first["job_id"]
    problem(send(2), 409, "idempotency_conflict")
    assert list(problem(send(1, idempotency_key="other"), 400, "invalid")) == ["idempotency_key"]
    assert list(problem(send(1, key=""), 400, "invalid")) == ["Idempotency-Key"]
    assert Job.objects.count() == 1


def test_an_instance_has_one_live_job_and_completes_once(api, tally):
    first = ok(api.launch("tally", {"label": "a"}), 201)
    assert ok(api.launch("tally", {"label": "a"}), 200)["job_id"] == first["job_id"]
    testing.drain()
    problem(api.launch("tally", {"label": "a"}), 409, "job_already_complete")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"type": "unknown"}, "type"),
        ({"type": None}, "type"),
        ({"type": "a\x00"}, "type"),
        ({"payload": []}, "payload"),
        ({"payload": {}}, "payload.number"),
        ({"payload": {"number": "many"}}, "payload.number"),
        ({"payload": {"number": float("nan")}}, "payload.number"),
        ({"payload": {"number": 1, "queue": 1}}, "payload.queue"),
        ({"payload": {"number": 1, "token": "a\x00"}}, "payload.token"),
        ({"payload": {"number": 1, "token": "\ud800"}}, "payload.token"),
        ({"priority": 2**31}, "priority"),
        ({"priority": float("inf")}, "priority"),
        ({"queue": "no spaces"}, "queue"),
        ({"if_active": ["reject"]}, "if_active"),
        ({"concurrency_key": "\ud800"}, "concurrency_key"),
        ({"idempotency_key": "k" * 256}, "idempotency_key"),
        ({"run_after": True}, "run_after"),
        ({"run_after": 1e300}, "run_after"),
        ({"run_after": "soon"}, "run_after"),
        ({"run_after": "0001-01-01T00:00:00+14:00"}, "run_after"),
        ({"prioirty": 1}, "prioirty"),
        ({"\ud800": 1}, "\ufffd"),
    ],
)
def test_a_bad_field_is_named(api, double, change, field):
    response = api.post("jobs/", {"type": "double", "payload": {"number": 1}, **change})
    assert list(problem(response, 400, "invalid")) == [field]
    assert not Job.objects.exists()


def test_values_that_trip_a_definition_up_are_refused(api):
    @job(concurrency_key="{ids[0]}")
    def first(ids: list[int]): ...

    @batch_job
    def since(run, moment: datetime, note: str = ""): ...

    assert problem(api.launch("first", {"ids": []}), 400, "invalid")
    assert problem(api.launch("first", {"ids": [1], "\ud800": 1}), 400, "invalid")
    early = {"moment": "0001-01-01T00:00:00+14:00"}
    assert list(problem(api.launch("since", early), 400, "invalid")) == ["payload.moment"]
    long = {"moment": "2026-01-01T00:00:00Z", "note": "x" * 2501}
    assert list(problem(api.launch("since", long), 413, "too_large")) == ["payload.note"]
    bulk = api.post("jobs/bulk/", {"jobs": [{"type": "since", "payload": long}]})
    assert list(problem(bulk, 413, "too_large")) == ["jobs.0.payload.note"]


@pytest.mark.parametrize(
    ("body", "content_type", "status", "code"),
    [
        (b"{", "application/json", 400, "malformed"),
        (b"[]", "application/json", 400, "malformed"),
        (b"null", "application/json", 400, "invalid"),
        (b'{"type": "\xff"}', "application/json", 400, "malformed"),
        (b"9" * 5000, "application/json", 400, "malformed"),
        (b"[" * 200_000, "application/json", 413, "too_large"),
        (b" " * (limits.MAX_JSON_BYTES + 1), "application/json", 413, "too_large"),
        (b" " * 3_000_000, "application/json", 413, "too_large"),
        (b"type=double", "application/x-www-form-urlencoded", 415, "unsupported_media_type"),
        (b"{}", "application/json; charset=utf-16", 415, "unsupported_media_type"),
        (b"--x", "multipart/form-data", 400, "malformed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_is_a_problem(api, body, content_type, status, code):
    problem(api.client.generic("POST", f"{ROOT}jobs/", body, content_type), status, code)


def test_parameters_past_a_limit_are_too_large(api):
    @job
    def keep(value): ...

    for value in (json.loads("[" * 40 + "]" * 40), "x" * 1_000_001, 2**5000):
        response = api.launch("keep", {"value": value})
        assert list(problem(response, 413, "too_large")) == ["payload.value"]


def doubles(*numbers):
    return {"jobs": [{"type": "double", "payload": {"number": number}} for number in numbers]}


def test_bulk_takes_few_queries_and_keeps_the_order(api, double, django_assert_max_num_queries):
    with django_assert_max_num_queries(15):  # SQLite needs several INSERTs for so many values.
        results = ok(api.post("jobs/bulk/", doubles(*range(100))), 201)["results"]
    numbers = {str(row.job_id): row.payload["number"] for row in Job.objects.all()}
    assert [numbers[result["job_id"]] for result in results] == list(range(100))


def test_bulk_can_be_repeated_under_one_key(api, double):
    first = ok(api.post("jobs/bulk/", doubles(1, 2), idempotency_key="k"), 201)["results"]
    again = ok(api.post("jobs/bulk/", doubles(1, 2), idempotency_key="k"), 200)["results"]
    assert again == [{**result, "created": False} for result in first]


def test_bulk_is_all_or_none(api, double):
    bad = api.post("jobs/bulk/", doubles(1, "x"))
    assert list(problem(bad, 400, "invalid")) == ["jobs.1.payload.number"]
    double.using(idempotency_key="k:1").enqueue(number=9)
    problem(api.post("jobs/bulk/", doubles(1, 2), idempotency_key="k"), 409, "idempotency_conflict")
    problem(api.post("jobs/bulk/", doubles(*range(limits.MAX_BULK_JOBS + 1))), 413, "too_large")
    for body in ({}, {"jobs": [1]}, {"jobs": {}}, {"jobs": [], "queue": "q"}):
        assert problem(api.post("jobs/bulk/", body), 400, "invalid")
    assert Job.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_simultaneous_repeats_make_one_job(api, double):
    def send(key):
        return api.launch("double", {"number": 1}, idempotency_key=key).status_code

    with elsewhere() as start:
        for key in "0123456789":
            other = start(send, key)
            assert sorted([send(key), other.result()]) == [200, 201]
    assert Job.objects.count() == 10


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_a_lock_that_does_not_come_is_a_503(api, double):
    row = double.enqueue(number=1)

    def cancel():
        # Inside a transaction the operation cannot try again, and so gives up at once.
        with dialect().transaction():
            return api.post(f"jobs/{row.job_id}/cancel/")

    with elsewhere() as start, transaction.atomic():
        Job.objects.lock_by_id(row.pk)
        response = start(cancel).result()
    problem(response, 503, "busy")
    assert response["Retry-After"] == "1"


@pytest.mark.once
@pytest.mark.parametrize("route", ["jobs/", "jobs/bulk/", "uploads/", "executions/1/recover/"])
def test_a_chunked_body_is_not_taken_for_an_empty_one(api, route):
    response = api.client.generic("POST", ROOT + route, headers={"Transfer-Encoding": "chunked"})
    problem(response, 411, "length_required")
