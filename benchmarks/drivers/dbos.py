"""One process, which polls every 10 ms and logs nothing. Each verb returns its seconds."""

import os
import time

import django
from dbos import DBOS
from django.core.management import call_command

from benchmarks.drivers import timed

django.setup()

from benchmarks.shop.models import Note  # noqa: E402

POLL_SECONDS = 0.01
QUEUE = "jobs"


@DBOS.workflow()
def double(number):
    return 2 * number


@DBOS.workflow()
def insert(number):
    Note.objects.create(number=number)


@DBOS.workflow()
def parent(count):
    handles = [DBOS.enqueue_workflow(QUEUE, double, number) for number in range(count)]
    return sum(handle.get_result(polling_interval_sec=POLL_SECONDS) for handle in handles)


def _launch():
    url = os.environ["DATABASE_URL"].replace("postgres://", "postgresql://")
    DBOS(config={"name": "bench", "system_database_url": url, "log_level": "ERROR"})
    DBOS.launch()


def _serve(at_once):
    DBOS.register_queue(QUEUE, worker_concurrency=at_once, polling_interval_sec=POLL_SECONDS)


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)
    _launch()
    DBOS.destroy()


def drain(count, at_once, job="double"):
    """From the first workflow's end to the last one's. They wait until their queue exists."""
    _launch()
    handles = [DBOS.enqueue_workflow(QUEUE, globals()[job], number) for number in range(count)]
    _serve(at_once)
    handles[0].get_result(polling_interval_sec=POLL_SECONDS)
    began = time.perf_counter()
    handles[-1].get_result(polling_interval_sec=POLL_SECONDS)
    while DBOS.list_queued_workflows(limit=1):
        time.sleep(POLL_SECONDS)
    seconds = time.perf_counter() - began
    DBOS.destroy()
    return seconds


def fan_out(count, at_once):
    """Return the parent's result too."""
    _launch()
    _serve(at_once)
    parent(1)
    results = []
    seconds = timed(lambda: results.append(parent(count)))
    DBOS.destroy()
    return seconds, *results
