"""Limits in the API and the metrics."""

import pytest

from batchmeta.queue import admission
from tests.api.conftest import ok, problem
from tests.api.test_runtime import scrape

LIMITS = {
    "rate": {"limit": 1, "per": 3600, "key": "crm"},
    "concurrency_key": "k",
    "concurrency": 2,
    "fair_key": "acme",
}


def launch(api, **options):
    return api.post("jobs/", {"type": "double", "payload": {"number": 1}, **options})


def test_limits_are_taken_shown_and_measured(api, double):
    jobs = [ok(launch(api, **LIMITS), 201) for _ in range(5)]
    plain = ok(launch(api, rate=None, fair_key=None), 201)
    assert {name: jobs[0][name] for name in LIMITS} == LIMITS
    assert [plain[name] for name in LIMITS] == [None, None, 1, None]
    assert len(api.each("job_id", "jobs/?fair_key=acme&rate_key=crm")) == 5

    admission.promote_due()
    assert [list(line.values()) for line in api.pages("limits/")[0]] == [
        ["concurrency", "k", 3, 2, 2, None],
        ["rate", "crm", 1, 1, 1, 3600],
        ["fair_key", "acme", 1, 0, None, None],
    ]
    queue = ok(api.get("queues/default/"))
    assert (queue["depth"], queue["blocked"], queue["throttled"]) == (2, 3, 1)
    metrics = scrape(api)
    assert metrics["queue_throttled", "default"] == metrics["limit_waiting", "crm", "rate"] == 1
    assert metrics["limit_used", "k", "concurrency"] == 2


@pytest.mark.parametrize(
    "options",
    [
        {"rate": 10},
        {"rate": {"limit": 0}},
        {"rate": {"limit": 1, "per": 0}},
        {"rate": {"limit": 1, "period": 60}},
        {"concurrency": 0},
        {"concurrency": 2, "if_active": "reject"},
        {"fair_key": ""},
    ],
)
def test_a_bad_limit_is_refused_by_its_name(api, double, options):
    [field] = problem(launch(api, **options), 400, "invalid")
    assert field.split(".")[0] == next(iter(options))
