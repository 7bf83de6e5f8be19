"""Transactions, contexts and throttling."""

from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django.db import IntegrityError, connection, transaction

from batchmeta import Retry, StepFailed, batch_job, exceptions, job, testing
from batchmeta.engine.controls import Controls
from tests.engine.jobs import Boom, boom, failing, latest, nothing, one_step, write, written
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db
both_ways = pytest.mark.parametrize(
    "commits", [False, pytest.param(True, marks=pytest.mark.django_db(transaction=True))]
)


@both_ways
@pytest.mark.parametrize(("atomic", "left"), [(True, []), (False, [1])])
def test_a_step_is_one_transaction_unless_it_opts_out(commits, atomic, left):
    def function(step):
        assert connection.in_atomic_block == (atomic or not commits)
        write([1])
        boom()

    with pytest.raises(Boom):
        testing.run(batch_job(lambda run: run.step("a", function, atomic=atomic)))
    assert written() == left


def test_a_step_without_a_transaction_resumes_from_what_it_saved():
    writer = failing(nothing, 2, times=1)

    def function(step):
        for number in range(step.context.get("next", 0), 4):
            step.context["next"] = number + 1
            writer(number)
            write([number])
            step.save()

    definition = batch_job(lambda run: run.step("a", function, atomic=False))
    with pytest.raises(Boom):
        testing.run(definition)
    testing.run(definition)
    assert written() == [0, 1, 2, 3]


def test_both_contexts_survive_a_restart_exactly():
    moment = datetime(2026, 10, 25, 2, 30, 0, 1, ZoneInfo("Europe/Berlin"), fold=1)
    value, seen = {"at": moment, "sums": [Decimal("1.50"), (2**70,)]}, []

    @batch_job
    def definition(run):
        def writer(items):
            for context in (run.context, run.current_step.context):
                if items == [0]:
                    context["value"] = value
                seen.append(repr(context["value"]))

        run.chunks("load", reader=range(2), writer=writer, chunk_size=1)

    with testing.crash_after(1):
        testing.run(definition)
    testing.run(definition)
    assert seen == [repr(value)] * 4


def test_contexts_roll_back_with_their_chunk():
    seen = []

    @batch_job
    def definition(run):
        numbers = run.context.setdefault("numbers", [])

        def writer(items):
            numbers.extend(items)
            run.current_step.context["last"] = items[-1]

        try:
            run.chunks("load", reader=range(6), writer=failing(writer, 3), chunk_size=2)
        except StepFailed as failure:
            seen.extend([numbers, failure.outcome.context])

    assert testing.run(definition).context == {"numbers": [0, 1]}
    assert seen == [[0, 1], {"last": 1}]


def test_a_value_that_cannot_be_stored_fails_its_step():
    def function(step):
        write([1])
        step.context["row"] = Row()

    with pytest.raises(exceptions.InvalidContext, match=r"'row' .* a Row"):
        testing.run(batch_job(lambda run: run.step("a", function)))
    assert (written(), latest().steps[0].status) == ([], "FAILED")


@pytest.mark.django_db(transaction=True)
def test_a_callback_that_raises_after_the_commit_fails_the_step_and_undoes_nothing():
    callback = failing(nothing, 2, times=1)

    @batch_job
    def definition(run):
        def writer(items):
            write(items)
            run.context["sum"] = run.context.get("sum", 0) + sum(items)
            transaction.on_commit(lambda: callback(items))

        run.chunks("load", reader=range(6), writer=writer, chunk_size=2)

    failed = definition.run()
    assert "Boom: bad item" in failed.reason
    assert (failed.context, failed.steps[0].write_count) == ({"sum": 6}, 4)
    assert (definition.run().context, written()) == ({"sum": 15}, [*range(6)])


def test_a_job_that_a_writer_enqueues_commits_with_the_chunk():
    sent = []

    @job
    def send(number: int):
        sent.append(number)

    def writer(items):
        send.enqueue_many({"number": number} for number in items)

    testing.run(one_step(writer=failing(writer, 4, times=2), retry=Retry(Boom)))
    testing.drain()
    assert sorted(sent) == [*range(10)]


def break_the_transaction(*arguments):
    Row.objects.create(number=None)


@pytest.mark.parametrize(
    "function",
    [
        lambda run: run.step("a", break_the_transaction, atomic=False),
        lambda run: run.chunks("a", reader=map(break_the_transaction, [1]), writer=write),
    ],
    ids=["step", "reader"],
)
def test_a_database_error_outside_a_chunk_is_recorded_inside_a_test_too(function):
    with pytest.raises(IntegrityError):
        testing.run(batch_job(function))
    assert latest().steps[0].reason.startswith("IntegrityError")


@pytest.mark.django_db(transaction=True)
def test_reading_and_throttling_hold_no_transaction():
    events = []

    def note(event):
        events.append((event, connection.in_atomic_block))
        return event

    one_step(
        reader=map(note, ["read"] * 3),
        writer=lambda items: note("write"),
        throttle=lambda: note("throttle"),
        chunk_size=2,
    ).run()
    read, wrote = ("read", False), ("write", True)
    assert events == [read, read, wrote, ("throttle", False), read, wrote]


@pytest.mark.django_db(transaction=True)
def test_throttle_and_backoff_wait_and_a_halt_ends_the_wait(monkeypatch):
    waits = []

    def wait(controls, seconds):
        waits.append(int(seconds))
        if len(waits) == 3:
            controls.halt()

    monkeypatch.setattr(Controls, "wait", wait)
    retry = Retry(Boom, backoff=2)
    definition = one_step(writer=failing(write, 4, times=1), throttle=60, retry=retry)
    execution = definition.run()
    assert (execution.status, waits, written()) == ("STOPPED", [60, 2, 60], [*range(6)])
