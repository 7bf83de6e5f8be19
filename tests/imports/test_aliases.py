"""Uploads of the same bytes are one instance, which has the key of the first upload's name."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.db import connection, connections, transaction

from batchmeta import File, batch_job, operations, testing
from batchmeta.models import InstanceAlias, Job
from tests.support.processes import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def send(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    @batch_job
    def receive(run, file: File):
        run.step("nothing", lambda step: None)

    return lambda name, data=b"1": receive.enqueue(file=operations.upload(ContentFile(data, name)))


@pytest.mark.db("postgresql")
def test_two_names_that_arrive_together_get_one_job(send):
    def send_apart():
        try:
            return send("b.csv")
        finally:
            connections.close_all()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            return cursor.fetchall()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        first, second = send("a.csv"), pool.submit(send_apart)
        wait_until(lambda: second.done() or is_waiting())
    assert second.result() == first == Job.objects.get()


def test_an_alias_is_kept_as_long_as_its_instance_or_its_waiting_job(send):
    done = send("done.csv", b"1")
    testing.drain()
    operations.cancel(send("cancelled.csv", b"2").job_id)
    waiting = send("waiting.csv", b"3")
    kept = InstanceAlias.objects.order_by("pk").values_list("instance_key", flat=True)

    operations.prune(timedelta(days=1))
    assert list(kept.all()) == [done.instance_key, waiting.instance_key]
    operations.prune(timedelta(0))
    assert list(kept.all()) == [waiting.instance_key]
