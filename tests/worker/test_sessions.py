"""Whatever SQL a job runs, the next one finds the session as the site has set it up."""

import pytest
from django.db import connection
from django.db.backends.signals import connection_created

from batchmeta.worker.connections.isolation import ThreadGuard
from tests.support.queue import elsewhere
from tests.testapp.jobs import write
from tests.testapp.models import Row
from tests.worker.jobs import SETTING, sql

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def as_jobs():
    """Give a function that calls each function as a job of one thread, and returns the results."""

    def work(functions):
        guard, results = ThreadGuard(), []
        for function in functions:
            guard.before_job()
            results.append(function())
            guard.after_job()
        return results

    with elsewhere() as start:
        yield lambda *functions: start(work, functions).result()


def on_the_drivers_cursor(statement):
    connection.connection.cursor().execute(statement)


def under_djangos_cursor(statement):
    connection.cursor().cursor.execute(statement)


def on_the_driver(statement):
    driver = connection.connection
    (driver if hasattr(driver, "execute") else driver.cursor()).execute(statement)


@pytest.mark.parametrize("run", [sql, on_the_drivers_cursor, under_djangos_cursor, on_the_driver])
def test_a_setting_does_not_reach_the_next_job(as_jobs, run):
    change, show = SETTING[connection.vendor]
    before, *_, after = as_jobs(
        lambda: sql(show), Row.objects.count, lambda: run(change), lambda: sql(show)
    )
    assert "4321" not in str(after)
    assert after == before


@pytest.mark.db("postgresql")
@pytest.mark.parametrize(
    "change",
    [
        lambda: sql("SELECT 1, set_config('app.tenant', 'acme', false)"),
        lambda: sql("DO $$ BEGIN SET app.tenant = 'acme'; END $$"),
        lambda: list(Row.objects.raw("SELECT 1 AS id, set_config('app.tenant', 'acme', false)")),
    ],
)
def test_nor_does_one_that_is_made_inside_a_statement(as_jobs, change):
    assert not as_jobs(change, lambda: sql("SELECT current_setting('app.tenant', true)"))[1]


@pytest.mark.parametrize("begin", ["SELECT 1", "BEGIN"])
def test_nor_does_a_temporary_table_or_a_transaction(as_jobs, begin):
    def create():
        sql("CREATE TEMPORARY TABLE scratch (a int)")
        sql(begin)

    as_jobs(create, create, lambda: write([1]))
    assert Row.objects.count() == 1


def test_what_the_site_sets_up_stays(as_jobs):
    def set_up(connection, **kwargs):
        connection.cursor().execute(change)

    change, show = SETTING[connection.vendor]
    connection_created.connect(set_up)
    try:
        *_, after = as_jobs(lambda: sql(change.replace("4321", "1")), lambda: sql(show))
    finally:
        connection_created.disconnect(set_up)
    assert "4321" in str(after)


def test_a_job_that_uses_only_the_orm_leaves_nothing_to_undo():
    def use_the_orm():
        guard = ThreadGuard()
        Row.objects.get_or_create(number=1)
        list(Row.objects.iterator())
        return guard.is_changed()

    with elsewhere() as start:
        assert start(use_the_orm).result() is False


def test_a_query_costs_no_connection_and_breaks_no_cursor_that_is_being_read(as_jobs):
    def query():
        sql("SELECT 1")
        return connection.connection

    write(range(3))
    rows = Row.objects.order_by("number").values_list("number", flat=True).iterator(1)
    first, before, after, rest = as_jobs(lambda: next(rows), query, query, lambda: list(rows))
    assert [first, *rest] == [0, 1, 2]
    assert before is after or connection.vendor == "mysql"
