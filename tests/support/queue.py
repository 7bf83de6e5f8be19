"""Short ways to put the queue in a state, and to race two connections."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from django.db import OperationalError, connection, connections

from batchmeta.definitions import registry
from batchmeta.lifecycle import parents
from batchmeta.models import Job
from batchmeta.models.clock import from_now
from batchmeta.queue import admission, claims
from batchmeta.queue.poll import poll
from batchmeta.worker.runners import runner_for
from tests.support.processes import wait_until

OTHERS = "information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"


def claim(limit=10, worker="worker"):
    admission.promote_due()
    queues = poll().ready_queues
    return claims.Claimer(worker, registry.runnable()).claim(queues, limit, queues)


def run(job):
    runner_for(job).run()
    if job.partition and connection.in_atomic_block:
        parents.sweep()  # Nothing commits in a test's transaction, so the parent is not told.
    return Job.objects.get(pk=job.pk)


def expire(job):
    Job.objects.filter(pk=job.pk).update(lease_expires_at=from_now(-1))


def numbers(jobs):
    return [job.payload["number"] for job in jobs]


def statuses(job):
    return list(Job.objects.attempts(job.root_job_id).values_list("status", flat=True))


def finished(job):
    """Wait for a lineage to end, and return its last attempt."""
    return wait_until(lambda: (latest := job.current()).finished and latest)


@contextmanager
def elsewhere():
    """Yield a function that starts a call on another thread's connection, and gives its future."""
    with ThreadPoolExecutor(1) as executor:
        try:
            yield executor.submit
        finally:
            executor.submit(connections.close_all)


def someone_is_blocked():
    with connection.cursor() as cursor:
        if connection.vendor != "mysql":
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]
        # InnoDB shows lock waits only to a privileged user, so look for a statement that stays.
        seen = []
        for pause in (0.2, 0):
            cursor.execute(f"SELECT id, info FROM {OTHERS} AND info IS NOT NULL")
            seen.append(set(cursor.fetchall()))
            cursor.execute("DO SLEEP(%s)", [pause])
        return set.intersection(*seen)


def cut_other_connections():
    with connection.cursor() as cursor:
        if connection.vendor == "mysql":
            count = cursor.execute(f"SELECT id FROM {OTHERS}")
            for (session,) in cursor.fetchall():
                with suppress(OperationalError):
                    cursor.execute("KILL %s", [session])
            return count
        cursor.execute(
            "SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid() "
            "AND backend_type = 'client backend'"
        )
        return cursor.fetchone()[0]
