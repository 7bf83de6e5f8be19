"""Options of a site's connection or server that change what batchmeta's SQL may do."""

import os
import threading
from contextlib import closing

import pytest
from django.core.files.base import ContentFile
from django.db import DatabaseError, connection, transaction

from batchmeta import batch_job
from batchmeta.databases import dialect
from batchmeta.lifecycle import recovery
from batchmeta.models import Job
from batchmeta.writers import ModelWriter
from tests.oracle.models import Page, Person
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, expire, run, statuses
from tests.testapp.jobs import one_step, record
from tests.testapp.models import Row, Strict

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


@pytest.fixture
def connect_with(monkeypatch):
    """Give a function that changes the user and the options of every thread's connection."""
    pooled = connection.settings_dict["OPTIONS"]

    def change(user=connection.settings_dict["USER"], **options):
        connection.close()
        plain = {name: value for name, value in pooled.items() if name != "pool"}
        monkeypatch.setitem(connection.settings_dict, "OPTIONS", plain | options)
        monkeypatch.setitem(connection.settings_dict, "USER", user)

    yield change
    connection.close()


@pytest.fixture(params=["one login", "a login each"])
def logins(request, connect_with):
    """Two workers' login roles, which have no right to the tables until they assume `owner`."""
    owner, first, second = (f"{name}_{os.getpid()}" for name in ("owner", "first", "second"))
    sql(f"CREATE ROLE {owner} IN ROLE pg_read_all_data, pg_write_all_data")
    for login in (first, second):
        sql(f"CREATE ROLE {login} LOGIN NOINHERIT IN ROLE {owner}")
    if request.param == "a login each":
        sql(f"GRANT pg_signal_backend TO {owner}")
    yield owner, first, second if request.param == "a login each" else first
    connect_with()
    sql(f"DROP ROLE {first}, {second}, {owner}")


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("by_name", [True, False])
def test_a_frozen_owner_is_evicted_under_assume_role(connect_with, logins, by_name):
    owner, frozen_login, successor_login = logins
    connect_with(frozen_login, assume_role=owner)
    queued = record.enqueue(number=1)
    [claimed] = claim()
    expire(claimed)
    locked, thaw = threading.Event(), threading.Event()

    def freeze():
        with dialect().transaction(claimed.owner):
            Job.objects.lock_by_id(claimed.pk)
            locked.set()
            thaw.wait(60)

    with elsewhere() as start:
        frozen = start(freeze)
        locked.wait(60)
        connect_with(successor_login, assume_role=owner)
        try:
            if by_name:
                with transaction.atomic():
                    dialect().evict(Job._meta.db_table, claimed.owner)
                    assert sql("SELECT current_user") == owner
            wait_until(recovery.sweep, timeout=10)
        finally:
            thaw.set()
        assert dialect().is_outage(frozen.exception())
    assert statuses(queued) == ["INTERRUPTED", "RETRY_PENDING"]


@pytest.mark.db("postgresql")
def test_a_driver_that_prepares_every_statement(connect_with):
    pytest.importorskip("psycopg")
    connect_with(server_side_binding=True, prepare_threshold=0)

    @batch_job
    def upserts(run, name: str):
        writer = ModelWriter(Strict, on_conflict="update", unique_fields=["number"])
        run.chunks("load", reader=[{"number": n} for n in range(60)], writer=writer, chunk_size=20)
        run.step("check", lambda step: dialect().check_constraints())

    upserts.enqueue_many([{"name": "new"}, {"name": "again"}])
    record.enqueue_many([{"number": 1}, {"number": 2}])
    assert [(ended.status, ended.reason) for ended in map(run, claim())] == [("COMPLETED", "")] * 4
    assert (Strict.objects.count(), Row.objects.count()) == (60, 2)


@pytest.mark.db("postgresql")
def test_either_driver_listens():
    with closing(dialect().listen("a channel", 0.05)) as messages:
        assert [next(messages), next(messages)] == [None, None]
        with transaction.atomic():
            dialect().notify("a channel", "first")
            dialect().notify("a channel", "")
        heard = (message for message in messages if message is not None)
        assert [next(heard), next(heard)] == ["first", ""]


@pytest.mark.db("postgresql")
def test_either_driver_tells_contention_from_an_outage():
    row = Row.objects.create(number=1)

    def change():
        with dialect().transaction():
            row.save()

    with elsewhere() as start, transaction.atomic():
        row.save()
        error = start(change).exception()
    assert isinstance(error, DatabaseError)
    assert (dialect().is_contention(error), dialect().is_outage(error)) == (True, False)


@pytest.mark.db("sqlite")
def test_sqlite_without_returning(monkeypatch):
    for feature in ("can_return_columns_from_insert", "can_return_rows_from_bulk_insert"):
        monkeypatch.setattr(type(connection.features), feature, False)
        monkeypatch.delitem(vars(connection.features), feature, raising=False)
    jobs = [record.enqueue(number=0), *record.enqueue_many([{"number": 1}, {"number": 2}])]
    stored = Job.objects.order_by("pk").values_list("pk", "job_id", "queued_at")
    assert [(job.pk, job.job_id, job.queued_at) for job in jobs] == list(stored)
    assert one_step.run(name="a").status == "COMPLETED"


@pytest.mark.parametrize("bulk", [None, True])
@pytest.mark.parametrize("has_files", [False, True], ids=["in bulk", "row by row"])
def test_new_rows_get_their_links_although_no_insert_returns_an_id(
    settings, tmp_path, bulk, has_files
):
    """That is so on MySQL, and on the SQLite of `WITH=oldest`."""
    settings.MEDIA_ROOT = tmp_path
    people = [Person.objects.create(name=name) for name in "ab"]
    file = {"file": ContentFile(b"", "a.txt")} if has_files else {}
    ModelWriter(Page, bulk=bulk)([{"code": p.name, "readers": [p.pk], **file} for p in people])
    assert sorted(Page.objects.values_list("code", "readers__name")) == [("a", "a"), ("b", "b")]
