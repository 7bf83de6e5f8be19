"""A limit applies after every condition, and whoever reaches it is told."""

import json
import logging
from io import StringIO

import pytest
from django.core.management import call_command

from batchmeta import Retry, batch_job, job, operations, testing
from batchmeta.admin import audit
from batchmeta.admin.pages import catalogue, overview
from batchmeta.api import problems
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import Job
from batchmeta.reports import activity, children, jobs, limits, search, waiting
from tests.admin.jobs import ended
from tests.admin.pages import listed, page, post, read
from tests.support.children import waiting_parent
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db


@pytest.fixture
def sales():
    @batch_job
    def sales(run, region: str, day: int = 0, shop: str = "", byCard: bool = False):
        run.step("sum", lambda step: None)

    return sales


def found(client, text):
    """What each list finds, which is one row for each attempt."""
    models = ("job", "jobexecution", "jobinstance", "stepexecution")
    return [len(listed(client, model, q=text)) for model in models]


def test_the_order_of_terms_does_not_matter(admin_client, sales, monkeypatch):
    monkeypatch.setattr(search, "MOST_LISTED", 2)
    for day in range(5):
        ended(sales, region="europe", day=day)
    ended(sales, region="asia", day=0)
    for text in ("region=europe day=0", "day=0 region=europe", "sales europe day=0"):
        assert found(admin_client, text) == [1] * 4
    assert "Only the newest 2 are listed" in read(admin_client, "jobexecution/", q="europe")
    assert "Only the newest" not in read(admin_client, "jobexecution/", q="day=0")


@pytest.mark.parametrize(
    "text",
    ["shop=Shop 7 day=1", 'day=1 shop="Shop 7"', "shop=shop 7 asia", "Region=asia", "BYCARD=true"],
)
def test_a_value_may_have_spaces_and_a_name_any_case(admin_client, sales, text):
    ended(sales, region="asia", day=1, shop="Shop 7", byCard=True)
    ended(sales, region="europe", day=1, shop="Shop 70")
    assert found(admin_client, text) == [1] * 4


def test_a_name_or_a_key_reaches_past_the_newest_jobs(admin_client, sales, monkeypatch):
    old = sales.using(concurrency_key="till").enqueue(region="asia")
    assert "Parameters were searched" not in read(admin_client, "job/", q="asia")
    monkeypatch.setattr(search, "MOST_SEARCHED", 2)
    record.enqueue_many([{"number": 1}] * 2)
    assert "Parameters were searched in the newest 2 jobs" in read(admin_client, "job/", q="asia")
    for text in ("asia sales", "till region=asia"):
        assert listed(admin_client, "job", q=text) == [old.pk]


@pytest.mark.once
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"q": "record " * 11}, "A search takes up to 10 words"),
        ({"from": "2026-02-01", "until": "2026-01-01"}, "“Until” must be later than “From”."),
        ({"label": [f"a{n}=b" for n in range(21)]}, "Give at most 20 labels"),
    ],
    ids=["words", "period", "labels"],
)
def test_what_cannot_be_searched_is_refused(admin_client, query, message):
    record.enqueue(number=1)
    assert message in read(admin_client, "job/", **query)
    assert listed(admin_client, "job", **query) == []


def test_each_attempts_page_has_its_whole_log(admin_client, monkeypatch):
    monkeypatch.setattr(jobs, "LOG_LINES_SHOWN", 4)

    @job(takes_context=True, retry=Retry(attempts=3, backoff=0))
    def chatty(context):
        for line in "ab":
            logging.getLogger("shop").warning("said-%s%s", context.attempt, line)
        raise OSError

    first, second, _ = Job.objects.attempts(ended(chatty).root_job_id)
    for attempt, left_out in ((first, 2), (second, 1)):
        text, own = read(admin_client, f"job/{attempt.pk}/change/"), attempt.attempt_number
        assert all(f"said-{number}{line}" in text for number in (own, 3) for line in "ab")
        assert f"said-{left_out}" not in text
        assert f"Each is on its own page: {left_out}" in text


def test_routine_retries_do_not_hide_a_failure(admin_client, monkeypatch):
    monkeypatch.setattr(activity, "FAILURES_CONSIDERED", 2)
    monkeypatch.setattr(overview, "FAILURES_SHOWN", 1)

    @job(takes_context=True, retry=Retry(attempts=2, backoff=0))
    def flaky(context, for_good: bool = False):
        if for_good or context.attempt == 1:
            raise OSError

    failed = ended(flaky, for_good=True)
    ended(flaky), ended(flaky)
    text = read(admin_client, "overview/")
    assert f"flaky, job {failed.pk} Failed" in text
    assert "Only 1 are shown" in text


@pytest.mark.once
def test_short_tables_say_when_they_are_cut(admin_client, monkeypatch):
    parent = waiting_parent()
    for _ in range(2):
        post(admin_client, "catalogue/record/launch/", **{"job-number": 1})
        operations.send(parent.job_id, "go")
    launched = Job.objects.latest("pk")
    post(admin_client, f"job/{launched.pk}/do/cancel/")
    record.using(fair_key="a").enqueue(number=1), record.using(fair_key="b").enqueue(number=1)
    for module, name, limit, path in [
        (audit, "ENTRIES_SHOWN", 1, f"job/{launched.pk}/change/"),
        (waiting, "MESSAGES_SHOWN", 1, f"job/{parent.pk}/change/"),
        (children, "STEPS_SHOWN", 0, page(parent)),
        (catalogue, "LAUNCHES_SHOWN", 1, "catalogue/"),
        (limits, "LONGEST", 1, "overview/"),
    ]:
        assert "Only the" not in read(admin_client, path), name
        with monkeypatch.context() as patch:
            patch.setattr(module, name, limit)
            assert "Only the" in read(admin_client, path), name


@pytest.mark.once
def test_the_api_says_when_it_leaves_errors_out():
    refusal = InvalidParameters({f"field{number}": "It is wrong" for number in range(101)})
    body = json.loads(problems.respond(refusal, {}).content)
    assert body["detail"].startswith("Only the first 100 of 101 errors are listed.")
    assert len(body["errors"]) == 100


@pytest.mark.once
@pytest.mark.parametrize("verb", ["jobs", "history"])
def test_a_command_says_when_its_list_is_cut(sales, verb):
    sales.enqueue_many({"region": region} for region in "ab")
    testing.drain()
    for limit, warning in ((2, ""), (1, "Only the newest 1 are listed. Raise --limit for more.\n")):
        call_command("batch", verb, limit=limit, stdout=StringIO(), stderr=(stderr := StringIO()))
        assert stderr.getvalue() == warning
