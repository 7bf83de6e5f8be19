"""A completed step with `allow_start_if_complete`, when its job goes on and when it restarts."""

from contextlib import closing, suppress

import pytest
from django.db import connection

from batchmeta import Retry, batch_job, exceptions, job, operations, partition, testing
from batchmeta.engine import flow
from batchmeta.engine.history import History
from batchmeta.worker import runners
from batchmeta.writers import JsonLinesWriter
from tests.engine.jobs import Boom, failing, latest, nothing, write, written
from tests.support.queue import claim
from tests.testapp.models import Parent, Row

pytestmark = pytest.mark.django_db
ALL = [*range(6)]
ALWAYS = {"allow_start_if_complete": True}


def load(run, name="load", **options):
    return run.chunks(name, **{"reader": ALL, "writer": write, "chunk_size": 2, **options})


def delete(step):
    Row.objects.all().delete()


def truncate(step):
    verb = "DELETE FROM" if connection.vendor == "sqlite" else "TRUNCATE"
    with connection.cursor() as cursor:
        cursor.execute(f"{verb} testapp_row")


def delete_through_driver(step):
    with closing(connection.connection.cursor()) as cursor:
        cursor.execute("DELETE FROM testapp_row")


def deactivate(step):
    Row.objects.update(number=-1)


CLEARS = {
    "delete": lambda run: run.step("clear", delete, **ALWAYS),
    "update": lambda run: run.step("clear", deactivate, **ALWAYS),
    "truncate": lambda run: run.step("clear", truncate, **ALWAYS),
    "no transaction": lambda run: run.step("clear", truncate, atomic=False, **ALWAYS),
    "driver": lambda run: run.step("clear", delete_through_driver, **ALWAYS),
    "chunks": lambda run: run.chunks(
        "clear", reader=Row.objects.all(), writer=lambda rows: [r.delete() for r in rows], **ALWAYS
    ),
}


def drain_in_slices(how, listen):
    """Run the queued job, which is interrupted after each chunk of its step `load`."""

    def interrupt(step, **kwargs):
        if step.name == "load" and how == "recovery":
            raise exceptions.OwnershipLost
        if step.name == "load":
            runner.suspend()

    if how == "RetryLater":
        return testing.drain()
    listen("after_chunk", interrupt)
    while jobs := claim():
        (runner := runners.runner_for(jobs[0])).run()
    return None


def postpone():
    raise exceptions.RetryLater(0)


@pytest.mark.parametrize("how", ["shutdown", "recovery", "RetryLater"])
def test_going_on_repeats_no_write_and_counts_no_start(how, listen):
    @batch_job
    def reload(run):
        run.step("note", lambda step: Parent.objects.create(), start_limit=1, **ALWAYS)
        run.step("clear", delete, start_limit=1, **ALWAYS)
        load(run, start_limit=1, throttle=postpone if how == "RetryLater" else None)

    queued = reload.enqueue()
    drain_in_slices(how, listen)
    assert (queued.current().status, queued.current().attempt_number) == ("COMPLETED", 4)
    assert (written(), Parent.objects.count()) == (ALL, 1)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("fault", [Boom, lambda message: exceptions.RetryLater(0)])
@pytest.mark.parametrize("clear", CLEARS)
def test_clearing_a_table_never_takes_the_rows_of_a_half_finished_load(clear, fault):
    writer = failing(write, 2, times=2, error=fault)

    @batch_job(retry=Retry(Boom))
    def reload(run):
        CLEARS[clear](run)
        load(run, writer=writer)

    reload.enqueue()
    assert (testing.drain()[-1].status, written()) == ("COMPLETED", ALL)


def test_a_restart_clears_and_fills_again_if_no_work_would_be_lost():
    writers, finish = iter([write, failing(write, 2), write]), failing(nothing, 0, times=1)

    @batch_job
    def reload(run):
        run.step("clear", delete, **ALWAYS)
        load(run, "first", reader=[10], **ALWAYS)
        load(run, writer=next(writers), **ALWAYS)
        load(run, "last", reader=[20], **ALWAYS)
        run.step("finish", lambda step: finish(0))

    for rows in ([10, *ALL, 20], [10, 0, 1]):
        with pytest.raises(Boom):
            testing.run(reload)
        assert written() == rows
    testing.run(reload)
    assert written() == [10, *ALL, 20]


def test_a_step_that_is_held_back_keeps_its_outcome_and_so_does_the_one_that_fills(caplog):
    finish, seen = failing(nothing, 0, times=1), []

    def clear(step):
        step.context["deleted"] = Row.objects.all().delete()[0]

    @batch_job
    def reload(run):
        seen.append(run.step("clear", clear, **ALWAYS).context)
        load(run, **ALWAYS)
        run.step("count", nothing)
        run.step("finish", lambda step: finish(0))

    write([99])
    with pytest.raises(Boom):
        testing.run(reload)
    testing.run(reload)
    assert (written(), seen) == (ALL, [{"deleted": 1}] * 2)
    assert operations.outcomes(latest().id)[0].context == {"deleted": 1}
    assert History([latest()]).step("clear").rows[-1].exit_code == "NOOP"
    assert "Step clear is not repeated" in caplog.text


def test_a_restart_may_still_add_rows_ahead_of_a_half_finished_load():
    writer = failing(write, 2, times=1)

    @batch_job
    def reload(run):
        run.step("note", lambda step: Parent.objects.create(), **ALWAYS)
        load(run, writer=writer)

    with suppress(Boom):
        testing.run(reload)
    testing.run(reload)
    assert (written(), Parent.objects.count()) == (ALL, 2)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("kind", ["atomic", "no transaction", "chunks"])
@pytest.mark.parametrize("how", ["RetryLater", "children"])
def test_a_step_that_prepares_its_host_runs_on_each_host(kind, how, tmp_path, monkeypatch):
    path, child = tmp_path / "download", job(name="child")(lambda: change_host())

    def change_host():
        path.unlink()
        monkeypatch.setattr(flow, "_LOADED", "another")

    def download(step):
        path.write_text(str(7 + Parent.objects.count()))

    def move():
        change_host()
        postpone()

    @batch_job
    def fetch(run):
        if kind == "chunks":
            run.chunks("download", reader=[7], writer=JsonLinesWriter(path), **ALWAYS)
        else:
            run.step("download", download, atomic=kind == "atomic", start_limit=1, **ALWAYS)
        if how == "children":
            run.jobs("wait", child, [{}])
        throttle = move if how == "RetryLater" else None
        load(run, processor=lambda n: int(path.read_text()), throttle=throttle)

    fetch.enqueue()
    assert (testing.drain()[-1].status, written()) == ("COMPLETED", [7] * 6)


def test_it_may_change_its_own_values_in_the_context_but_not_a_later_steps():
    hosts, seen = iter("abcd"), []

    @batch_job
    def total(run):
        def add(numbers):
            run.context["total"] += sum(numbers)
            seen.append(run.context["host"])

        run.step("begin", lambda step: run.context.update(total=0, host=next(hosts)), **ALWAYS)
        load(run, writer=add, throttle=postpone)
        return run.context["total"]

    total.enqueue()
    assert (testing.drain()[-1].result, seen) == (sum(ALL), [*"abc"])


faults = []


def clear_and_fill(run):
    def fill(step):
        write([1])
        if faults:
            raise faults.pop()

    run.step("clear", delete, **ALWAYS)
    run.step("fill", fill, atomic=False)


@pytest.mark.parametrize(("fault", "rows"), [(Boom(), [1]), (exceptions.RetryLater(0), [1, 1])])
def test_a_partition_tells_its_retry_from_going_on(fault, rows):
    body = partition(retry=Retry(Boom))(clear_and_fill)
    faults.append(fault)
    batch_job(lambda run: run.parallel("all", [body]), name="job").enqueue()
    testing.drain()
    assert written() == rows
