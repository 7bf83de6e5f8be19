from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from batchmeta import job, testing
from batchmeta.models import Job, clock
from batchmeta.reports import job_pages
from tests.api.conftest import ROOT, ok, problem
from tests.support.queue import claim, run

NOON = datetime(2026, 1, 31, 12, tzinfo=UTC)


def test_one_url_follows_a_lineage_to_its_end(api, double):
    url = api.launch("double", {"number": 21, "fail": 1})["Location"]

    def poll():
        return [ok(api.get(url))[field] for field in ("status", "state", "finished", "result")]

    assert poll() == ["QUEUED", "QUEUED", False, None]
    run(*claim())
    assert poll() == ["FAILED", "RETRY_PENDING", False, None]
    last = run(*claim())
    assert poll() == ["FAILED", "COMPLETED", True, 42]
    body = ok(api.get(url))
    assert body["progress"] == {"done": 1, "total": 1, "message": "done"}
    assert body["latest"]["job_id"] == str(last.job_id)
    for route in (f"{url}attempts/", f"jobs/{last.job_id}/attempts/"):
        assert api.each("status", route) == ["FAILED", "COMPLETED"]


def test_secrets_stay_masked(api, double):
    sent = api.launch("double", {"number": 1, "fail": 2, "token": "hunter2"})
    testing.drain(raise_errors=False)
    url = sent["Location"]
    assert ok(api.get(url))["latest"]["reason"] == "OSError: refused **********"
    for response in (sent, *map(api.get, [url, f"{url}attempts/", "jobs/"])):
        assert b"hunter2" not in response.content
    assert api.each("job_id", "jobs/", parameter="token:hunter2") == []


def test_cancel_and_retry(api, double):
    url = f"jobs/{double.enqueue(number=1).job_id}/"
    problem(api.post(f"{url}retry/"), 409, "illegal_transition")
    assert ok(api.post(f"{url}cancel/"))["finished"]
    problem(api.post(f"{url}cancel/"), 409, "illegal_transition")
    assert ok(api.post(f"{url}retry/"))["attempt_number"] == 2
    claim()
    assert ok(api.post(f"{url}cancel/"))["state"] == "CANCEL_REQUESTED"


def test_what_is_not_there_is_a_problem(api):
    huge = 10**30
    for route in (f"jobs/{uuid4()}/", "jobs/1/", "jobs", "definitions/%00/", "queues/%00/", ""):
        problem(api.get(route), 404, "not_found")
    for route in ("instances/{}/", "executions/{}/", "executions/{}/outcomes/", "steps/{}/skips/"):
        problem(api.get(route.format(huge)), 404, "not_found")
    for route in (f"jobs/{uuid4()}/cancel/", f"executions/{huge}/stop/", "jobs"):
        problem(api.post(route), 404, "not_found")
    problem(api.client.delete(f"{ROOT}jobs/"), 405, "method_not_allowed")


@pytest.fixture
def numbered(db):
    """Jobs 0 to 11, queued an hour apart from noon. The first six are done."""

    @job
    def even(n: int, flag: bool, text: str): ...

    @job
    def odd(n: int, flag: bool, text: str): ...

    for n in range(12):
        options = {"queue": f"q{n % 3}", "idempotency_key": f"i{n}", "concurrency_key": f"c{n % 4}"}
        row = (odd if n % 2 else even).using(**options).enqueue(n=n, flag=n == 3, text=f"é:{n}")
        row.queued_at = clock.storable(NOON + timedelta(hours=n))
        if n < 6:
            row.status, row.completion_time = "COMPLETED", row.queued_at + timedelta(minutes=30)
        row.save()


FILTERS = [
    ({}, range(12)),
    ({"type": "odd"}, [1, 3, 5, 7, 9, 11]),
    ({"status": "COMPLETED"}, range(6)),
    ({"type": "odd", "status": "QUEUED", "queue": "q0"}, [9]),
    ({"queue": "q1"}, [1, 4, 7, 10]),
    ({"idempotency_key": "i0"}, [0]),
    ({"concurrency_key": "c2"}, [2, 6, 10]),
    (
        {"queued_after": "2026-01-31T14:00:00Z", "queued_before": "2026-01-31T18:00+01:00"},
        [2, 3, 4],
    ),
    ({"queued_before": "2026-01-31T17:00:00Z", "queue": "q0"}, [0, 3]),
    ({"completed_after": "2026-01-31T16:00:00Z"}, [4, 5]),
    ({"completed_after": "2026-02-01T15:00:00+23:00"}, [4, 5]),
    ({"completed_before": "2026-01-31T13:00:00Z"}, [0]),
    ({"parameter": "n:1"}, [1]),
    ({"parameter": "text:é:2"}, [2]),
    ({"parameter": ["flag:true", "n:3"]}, [3]),
    ({"parameter": ["flag:true", "n:4"]}, []),
]


@pytest.mark.parametrize(("few", "window"), [(5000, 50_000), (2, 3)])
def test_filters_find_the_same_jobs_through_any_window(api, numbered, monkeypatch, few, window):
    monkeypatch.setattr(job_pages, "FEW", few)
    monkeypatch.setattr(job_pages, "WINDOW", window)
    for query, expected in FILTERS:
        found = [payload["n"] for payload in api.each("payload", "jobs/", page_size=2, **query)]
        assert found == sorted(expected, reverse=True), query


def test_only_a_filter_that_no_index_narrows_gives_short_pages(api, numbered, monkeypatch):
    monkeypatch.setattr(job_pages, "WINDOW", 3)
    assert list(map(len, api.pages("jobs/", parameter="n:0"))) == [0, 0, 1, 0]
    assert list(map(len, api.pages("jobs/", parameter="n:0", type="even"))) == [1]


def test_jobs_queued_at_one_moment_are_each_listed_once(api, double, monkeypatch):
    monkeypatch.setattr(job_pages, "WINDOW", 3)
    ids = [str(row.job_id) for _ in "ab" for row in double.enqueue_many([{"number": 1}] * 7)]
    assert api.each("job_id", "jobs/", page_size=2) == ids[::-1]
    assert api.each("job_id", "jobs/", page_size=2, queue="default") == ids[::-1]


def test_a_cursor_outlives_its_row_and_new_jobs(api, numbered, double):
    first = ok(api.get("jobs/", page_size=3))
    Job.objects.filter(job_id=first["results"][-1]["job_id"]).delete()
    double.enqueue(number=1)
    assert [payload["n"] for payload in api.each("payload", first["next"])] == [*range(8, -1, -1)]
    cursor = first["next_cursor"]
    assert ok(api.get("jobs/", page_size=3, cursor=cursor)) == ok(api.get(first["next"]))
    assert list(problem(api.get("steps/", cursor=cursor), 400, "invalid")) == ["cursor"]


@pytest.mark.parametrize(
    "query",
    [
        {"status": "DONE"},
        {"status": ["QUEUED", "RUNNING"]},
        {"stauts": "FAILED"},
        {"type": "\x00"},
        {"queued_after": "yesterday"},
        {"queued_after": "0001-01-01T00:00:00+14:00"},
        {"parameter": "n"},
        {"parameter": 'a"b:1'},
        {"parameter": "n:\x00"},
        {"parameter": ["n:1"] * 6},
        {"cursor": "é.x"},
        {"page_size": 0},
        {"page_size": 201},
        {"page_size": ""},
    ],
    ids=str,
)
def test_a_bad_query_names_its_field(api, query):
    assert list(problem(api.get("jobs/", **query), 400, "invalid")) == list(query)
