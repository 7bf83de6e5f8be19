"""A healthy job keeps its lease, whatever is locked around it."""

import os
from urllib.parse import urlsplit

import pytest
from django.db import transaction

from batchmeta import operations
from batchmeta.lifecycle import recovery
from batchmeta.models import Job
from tests.support.processes import database_url, wait_until
from tests.support.queue import elsewhere, finished, statuses
from tests.testapp.jobs import record, visit
from tests.testapp.models import Parent, Strict
from tests.worker import jobs

pytestmark = pytest.mark.usefixtures("site")


def is_expired(job):
    return Job.objects.expired().filter(pk=job.pk).exists()


@pytest.mark.db("postgresql", "mysql")
def test_a_cancel_in_an_open_transaction_holds_up_no_other_job(processes, points):
    points.order("reporting", "")
    points.order("healthy", "hold")
    cancelled = jobs.reports.enqueue(directory=points.directory)
    points.order("returns", "hold")
    returns = visit.enqueue(directory=points.directory, point="returns")
    healthy = visit.enqueue(directory=points.directory, point="healthy")
    processes.worker(LEASE_SECONDS=3)
    for point in ("reporting", "returns", "healthy"):
        points.reached(point)

    with elsewhere() as start, transaction.atomic():
        operations.cancel(cancelled.job_id)
        operations.cancel(returns.job_id)
        points.release("returns")
        wait_until(lambda: is_expired(cancelled))
        expiry = healthy.current().lease_expires_at
        wait_until(lambda: healthy.current().lease_expires_at > expiry)
        later = start(record.enqueue, number=1).result()
        assert finished(later).status == "COMPLETED"
    points.release("healthy")
    finished(healthy), finished(returns)
    assert statuses(healthy) == ["COMPLETED"]


@pytest.mark.db("sqlite")
def test_a_write_that_outlasts_the_lease_costs_another_process_no_job(processes, points):
    points.order("healthy", "hold")
    healthy = visit.enqueue(directory=points.directory, point="healthy")
    processes.worker(LEASE_SECONDS=1)
    points.reached("healthy")

    with transaction.atomic():
        Parent.objects.create()
        wait_until(lambda: is_expired(healthy))
    # As the process would that has just committed a long chunk.
    assert recovery.sweep() == 0
    points.release("healthy")
    finished(healthy)
    assert statuses(healthy) == ["COMPLETED"]


@pytest.mark.db("postgresql")
def test_an_atomic_job_whose_commit_outlasts_its_lease_completes(processes, points):
    Parent.objects.create()
    job = jobs.slow_to_commit.enqueue(directory=points.directory)
    with transaction.atomic():
        Parent.objects.select_for_update().get()
        processes.worker(LEASE_SECONDS=2)
        points.reached("written")
        wait_until(lambda: is_expired(job))
        assert recovery.sweep() == 0

    finished(job)
    assert (statuses(job), Strict.objects.count()) == (["COMPLETED"], 1)


@pytest.fixture
def limited_role(transactional_db):
    """The URL for a role that may have five connections."""
    role, url = f"limited_{os.getpid()}", urlsplit(database_url())
    jobs.sql(
        f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 5 IN ROLE pg_read_all_data, pg_write_all_data"
    )
    yield url._replace(netloc=f"{role}@{url.hostname}:{url.port}").geturl()
    jobs.sql(f"DROP ROLE {role}")


@pytest.mark.db("postgresql")
def test_with_too_many_threads_jobs_wait_for_a_connection(limited_role, processes, points):
    names = [f"job-{number}" for number in range(5)]
    for name in names:
        points.order(name, "hold")
    queued = [jobs.holds_a_connection.enqueue(directory=points.directory, point=n) for n in names]
    environment = {"DATABASE_URL": limited_role}
    worker = processes.worker("--burst", "--threads=8", env=environment, LEASE_SECONDS=3)
    wait_until(lambda: "Jobs wait for a connection" in worker.output)
    expiry = Job.objects.leased().latest("lease_expires_at").lease_expires_at
    wait_until(lambda: Job.objects.filter(lease_expires_at__gt=expiry).count() == len(names))

    for name in names:
        points.release(name)
    assert worker.finish() == 0
    assert list(map(statuses, queued)) == [["COMPLETED"]] * len(names)
    assert "reserves 3 connections" in worker.output
    assert "That makes 11, and the database allows 5" in worker.output
