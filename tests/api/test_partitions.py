from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from batchmeta import Skip, batch_job, partition, testing
from batchmeta.models import Job, JobExecution
from batchmeta.repository import get_repository
from tests.api.conftest import ok, problem
from tests.api.test_runtime import scrape
from tests.support.queue import claim, run

HOUR = timedelta(hours=1)
unreadable = set()


@partition
def four_numbers(run, first: int):
    def check(number):
        if number in unreadable:
            raise OSError("the share is gone")
        if number == first + 1:
            raise ValueError("odd one out")
        return number

    numbers = range(first, first + 4)
    run.chunks(
        "n", reader=numbers, processor=check, writer=len, chunk_size=2, skip=Skip(ValueError)
    )


@pytest.fixture
def parent(db):
    """It waits for three partitions, of which the last is held back."""

    @batch_job
    def shards(run):
        run.partitions("load", four_numbers, [{"first": n} for n in (0, 10, 20)], max_parallel=2)

    shards.enqueue()
    yield run(*claim())
    unreadable.clear()


def counts(body):
    return body["read_count"], body["write_count"], body["skip_count"]


def test_a_launcher_follows_the_parent_and_its_partitions(caller, parent, double):
    service, url = caller("launch_job_shards").as_launcher_of(parent), f"jobs/{parent.job_id}/"
    run(*claim(1))
    body = ok(service.get(url))
    assert (body["state"], body["finished"]) == ("WAITING", False)
    assert body["progress"] == {"done": 1, "total": 3, "message": "load"}
    assert body["partition"] is body["parent_job_id"] is None

    [children] = service.pages(f"{url}partitions/")
    assert [(c["partition"], c["status"], c["parent_job_id"]) for c in children] == [
        (f"load:{key}", status, body["job_id"])
        for key, status in enumerate(["COMPLETED", "QUEUED", "QUEUED"])
    ]
    child = f"jobs/{children[0]['job_id']}/"
    assert children[0].items() <= ok(service.get(child)).items()
    for route in (child, f"{url}partitions/"):
        problem(caller("launch_job_double").get(route), 403, "permission_denied")


def test_each_record_and_skip_counts_once_while_it_runs_and_after(api, parent):
    url = f"executions/{parent.execution_id}/"
    split = ok(api.get(url))["steps"][0]["id"]

    def totals():
        [[listed]], [[outcome]] = api.pages("executions/"), api.pages(f"{url}outcomes/")
        assert counts(ok(api.get(url))["counters"]) == counts(listed["counters"]) == counts(outcome)
        in_memory = get_repository().execution(parent.execution_id).totals
        assert in_memory.counts().items() <= listed["counters"].items()
        skipped = api.each("item", f"steps/{split}/skips/", page_size=2)
        return counts(outcome), list(outcome["partitions"]), skipped

    run(*claim(1))
    assert totals() == ((4, 3, 1), ["0"], [1])
    testing.drain()
    assert totals() == ((12, 9, 3), ["0", "1", "2"], [1, 11, 21])
    assert [(s["name"], s["partition"], s["read_count"]) for s in ok(api.get(url))["steps"]] == [
        ("load", None, 12),
        *((f"load:{key}", f"load:{key}", 4) for key in range(3)),
    ]


def test_only_the_parent_is_retried_and_the_outcome_spans_both_executions(api, parent):
    url = f"jobs/{parent.job_id}/"
    unreadable.add(12)
    testing.drain(raise_errors=False)
    failed = Job.objects.get(partition="load:1")
    problem(api.post(f"jobs/{failed.job_id}/retry/"), 409, "illegal_transition")
    assert list(problem(api.launch("four_numbers", {"first": 0}), 400, "invalid")) == ["type"]

    unreadable.clear()
    ok(api.post(f"{url}retry/"))
    testing.drain()
    assert api.each("partition", f"{url}partitions/") == ["load:0", "load:1", "load:2", "load:1"]
    assert [row["read_count"] for row in api.each("counters", "executions/")] == [2, 10]
    [[outcome]] = api.pages(f"executions/{parent.current().execution_id}/outcomes/")
    assert (counts(outcome), counts(outcome["partitions"]["1"])) == ((12, 9, 3), (4, 3, 1))


def test_stopping_reaches_the_partitions(api, parent):
    url = f"executions/{parent.execution_id}/"
    problem(api.post(f"{url}recover/", {"force": True}), 409, "illegal_transition")
    assert ok(api.post(f"{url}stop/"))["status"] == "STOPPED"
    assert api.each("status", "jobs/") == ["CANCELLED"] * 4


def test_metrics_count_time_with_partitions_as_duration_and_not_as_waiting(api, parent):
    Job.objects.update(queued_at=F("queued_at") - HOUR, execution_time=F("execution_time") - HOUR)
    JobExecution.objects.update(start_time=parent.execution.start_time - HOUR)

    def queue(*names):
        metrics = scrape(api)
        return [metrics[f"queue_{name}", "default"] for name in names]

    first, second = claim()
    assert queue("running", "blocked", "depth") == [2, 1, 0]
    # First the partition that was held back is ready, and then the parent.
    for ending in (lambda: [first, second], claim):
        for job in ending():
            run(job)
        depth, wait = queue("depth", "oldest_wait_seconds")
        assert (depth, wait < 600) == (1, True)

    testing.drain()
    metrics = scrape(api)
    assert metrics["job_last_success_duration_seconds", "shards"] == pytest.approx(3600, abs=600)
    assert ("job_last_success_timestamp_seconds", "four_numbers") not in metrics


def test_a_list_asks_for_all_parents_at_once(api, parent):
    def queries(size):
        with CaptureQueriesContext(connection) as captured:
            ok(api.get("jobs/", page_size=size))
        return len(captured)

    assert queries(1) == queries(3)
