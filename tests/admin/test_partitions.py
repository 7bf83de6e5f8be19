import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batchmeta import Skip, batch_job, operations, partition, testing
from batchmeta.models import Job, JobExecution, StepExecution
from batchmeta.reports import partitions
from tests.admin.jobs import ended, worker
from tests.admin.pages import ROOT, buttons, download, listed, page, post, read
from tests.support.queue import claim, run

pytestmark = [pytest.mark.django_db, pytest.mark.once]
broken = set()


@partition
def ten_numbers(run, start: int):
    """It skips the one that ends in 3."""

    def process(number):
        if number in broken:
            raise OSError("The share is gone")
        if number % 10 == 3:
            raise ValueError("Three is bad")
        return number

    numbers, skip = range(start, start + 10), Skip(ValueError)
    run.chunks("copy", reader=numbers, processor=process, writer=len, chunk_size=5, skip=skip)


@pytest.fixture
def spread():
    @batch_job
    def spread(run, count: int = 3):
        split = [{"start": 10 * n} for n in range(count)]
        run.partitions("load", ten_numbers, split, max_parallel=2)

    yield spread
    broken.clear()


def sums(client):
    rows = client.get(f"{ROOT}jobexecution/").context["cl"].result_list
    return [(row.totals.write_count, row.totals.skip_count) for row in rows]


def links(client, path):
    markup = client.get(ROOT + path, headers={"Batchmeta-Refresh": "1"}).text
    return set(re.findall(rf'href="{ROOT}([^"]+)"', markup))


def job_page(job):
    return f"job/{job.pk}/change/"


def test_partitions_are_shown_under_their_step_while_it_waits(admin_client, spread):
    spread.enqueue()
    parent = run(*claim())
    assert "No live worker serves the queue default" in read(admin_client, page(parent))
    [first], [second] = claim(1, "north"), claim(1, "south")
    run(first)

    text = read(admin_client, page(parent))
    assert re.search(r"load Started \S+ m?s 10 9 0 1 2 0 33% ", text)
    assert "3 partitions: 1 completed, 1 running, 1 queued." in text
    assert re.search(r"load:0 Completed on north \S+ m?s 10 9 0 1 2 0 load:1", text)
    assert "load:1 Running on south \N{EN DASH} 0 0 0 0 0 0 load:2 Queued" in text
    assert "No worker is on it" not in text
    assert job_page(second) in links(admin_client, page(parent))
    assert sums(admin_client) == [(9, 1)]
    assert "Started load 33%" in read(admin_client, "overview/")
    step = StepExecution.objects.get(step_name="load")
    assert "Records 10 Written 9" in read(admin_client, f"stepexecution/{step.pk}/change/")


def test_nothing_is_counted_twice_and_a_restart_is_foretold(admin_client, spread):
    broken.add(17)
    failed = ended(spread)
    text = read(admin_client, page(failed))
    assert "Step 'load' failed: 1 of 3 partitions failed. Step 'load:1' failed" in text
    assert "Step 'load:1' failed: OSError: The share is gone (at record 8) load:2" in text
    assert "load Failed 25 22 3 Runs 1 of its 3 partitions again" in text
    assert "load:1 Failed 5 4 1 Resumes at record 6" in text
    assert "Skipped items: 3" in text
    assert read(admin_client, "overview/").count("The share is gone") == 1

    broken.clear()
    operations.restart(failed.execution_id)
    testing.drain()
    done = failed.current()
    text = read(admin_client, page(done))
    assert "1 partition: 1 completed." in text
    assert "load Completed 30 27 3" in text
    assert sums(admin_client) == [(5, 0), (22, 3)]
    for step, items in [({}, "3 13 23"), ({"step": "load"}, "3 13 23"), ({"step": "load:1"}, "13")]:
        assert [row["_item"] for row in download(admin_client, done, **step)] == items.split()


def test_a_crashed_partition_is_one_line(admin_client, spread):
    with testing.crash_after(1, step="load:0"):
        done = ended(spread, count=1)
    assert re.search(r"attempt 2 \S+ m?s 10 9 0 1 2 ", read(admin_client, page(done)))
    assert sums(admin_client) == [(9, 1)]


def test_a_parent_lasts_from_the_start_of_its_execution(admin_client, spread):
    done = ended(spread, count=1)
    JobExecution.objects.update(start_time=done.completion_time - timedelta(minutes=90))
    for path, query in [("catalogue/", {"q": "spread"}), ("job/", {}), (job_page(done), {})]:
        assert "1 h 30 min" in read(admin_client, path, **query)


def test_parent_partition_and_steps_link_to_each_other(admin_client, spread):
    parent = ended(spread)
    ended(spread, count=1)
    children = list(parent.partitions.order_by("pk"))
    step = f"stepexecution/{parent.execution.steps.get(step_name='load:1').pk}/change/"
    assert {job_page(parent), page(parent), step} <= links(admin_client, job_page(children[1]))
    assert job_page(children[1]) in links(admin_client, step)
    assert f"job/?parent={parent.pk}" in links(admin_client, job_page(parent))
    assert listed(admin_client, "job", parent=parent.pk) == [child.pk for child in children]
    assert page(parent) in links(admin_client, f"job/?parent={parent.pk}")
    assert admin_client.get(f"{ROOT}job/?parent=x").url.endswith("?e=1")


def test_what_is_offered_follows_the_partitions(admin_client, spread):
    worker("spread", "ten_numbers")
    spread.enqueue()
    parent = run(*claim())
    running, other = claim()
    held = Job.objects.get(partition="load:2")
    assert "when another partition of its step ends" in read(admin_client, job_page(held))
    assert buttons(admin_client, page(parent)) == ["stop"]
    assert buttons(admin_client, job_page(parent)) == ["cancel"]
    assert buttons(admin_client, job_page(running)) == ["cancel"]

    assert "Asked to stop" in post(admin_client, f"jobexecution/{parent.execution_id}/do/stop/")
    for path in (page(parent), job_page(parent), job_page(running), job_page(held)):
        assert buttons(admin_client, path) == []
    assert "Retrying its parent" in read(admin_client, job_page(held))

    run(running), run(other)
    assert buttons(admin_client, page(parent)) == ["restart", "abandon"]
    assert buttons(admin_client, job_page(parent)) == ["retry"]
    assert "load:2 Cancelled 0 0 0 Starts" in read(admin_client, page(parent))


def test_of_many_partitions_the_failed_are_shown_in_as_many_queries(
    admin_client, spread, monkeypatch
):
    def fetch(job, **query):
        with CaptureQueriesContext(connection) as queries:
            return read(admin_client, page(job), **query), len(queries)

    monkeypatch.setattr(partitions, "PARTITIONS_SHOWN", 2)
    broken.update([7, 37])
    few, many = ended(spread, count=1), ended(spread, count=4)
    fetch(few)  # Fills the cache of content types.
    text, queries = fetch(many)
    assert queries == fetch(few)[1]
    assert re.findall(r"load:(\d) \w+ on", text) == ["0", "3"]
    assert "Show all" in text
    assert re.findall(r"load:(\d) \w+ on", fetch(many, all="")[0]) == ["0", "1", "2", "3"]
