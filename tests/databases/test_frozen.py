"""How the server ends the transactions of a worker that has frozen."""

import threading

import pytest
from django.db import Error, connection, transaction

from batchmeta.databases import dialect
from batchmeta.databases.postgresql import eviction
from batchmeta.lifecycle import recovery
from batchmeta.models import Job
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, expire, someone_is_blocked, statuses
from tests.testapp.jobs import record
from tests.testapp.models import Parent, Strict

pytestmark = [pytest.mark.db("postgresql", "mysql"), pytest.mark.django_db(transaction=True)]


@pytest.mark.parametrize(("lease", "seconds"), [(0.5, 1), (2, 1), (5, 2), (30, 3)])
def test_bookkeeping_may_be_silent_for_half_a_lease_within_limits(settings, lease, seconds):
    settings.BATCHMETA = {"LEASE_SECONDS": lease}
    idle = "SELECT setting::int / 1000 FROM pg_settings WHERE name ~ '^idle_in_transaction'"
    with dialect().transaction(), connection.cursor() as cursor:
        cursor.execute("SELECT @@wait_timeout" if connection.vendor == "mysql" else idle)
        assert cursor.fetchone()[0] == seconds


@pytest.mark.db("postgresql")
def test_bookkeeping_is_not_jit_compiled_and_a_job_keeps_the_sites_setting():
    def jit(owner):
        with dialect().transaction(owner):
            return dialect().execute("SHOW jit")

    assert (jit(None), jit("worker")) == ("off", "on")


def test_a_worker_that_freezes_while_it_recovers_a_job_does_not_keep_it(settings):
    settings.BATCHMETA = {"LEASE_SECONDS": 2}
    queued = record.enqueue(number=1)
    expire(*claim())
    locked, thaw = threading.Event(), threading.Event()

    def freeze():
        with dialect().transaction():
            list(Job.objects.lock_expired(1))
            locked.set()
            thaw.wait(60)

    with elsewhere() as start:
        frozen = start(freeze)
        locked.wait(60)
        wait_until(recovery.sweep)
        thaw.set()
        assert dialect().is_outage(frozen.exception())
    assert statuses(queued) == ["INTERRUPTED", "RETRY_PENDING"]


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("how", ["named", "superseded", "expired"])
@pytest.mark.parametrize("slow", [True, False])
def test_a_commit_is_evicted_only_if_it_is_slow_and_its_job_is_taken(monkeypatch, how, slow):
    monkeypatch.setattr(eviction, "ENDING_SECONDS", 0 if slow else 3600)
    record.enqueue(number=1)
    [claimed] = claim()
    expire(claimed)
    if how == "superseded":
        recovery.sweep()
    evicted = slow and how != "expired"
    parent = Parent.objects.create()

    def commit():
        with dialect().transaction(claimed.owner):
            Strict.objects.create(number=1, parent=parent)

    with elsewhere() as start:
        # The foreign key is checked in COMMIT, which waits for this lock.
        with transaction.atomic():
            Parent.objects.select_for_update().get()
            committing = start(commit)
            wait_until(someone_is_blocked)
            dialect().evict(Job._meta.db_table, claimed.owner if how == "named" else None)
            wait_until(lambda: committing.done() or not evicted)
        assert isinstance(committing.exception(), Error) == evicted
    assert Strict.objects.exists() != evicted
