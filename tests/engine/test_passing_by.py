"""A function that takes another way than it did before, or whose steps have other names."""

from contextlib import suppress

import pytest

from batchmeta import StepFailed, batch_job, exceptions, job, partition, testing
from tests.engine.jobs import Boom, boom, failing, latest, nothing, write, written
from tests.testapp.models import Parent, Row

pytestmark = pytest.mark.django_db


def bill(number: int):
    if number:
        boom()
    write([number])


def bill_share(run, number: int):
    run.step("bill", lambda step: bill(number))


def note(number):
    return lambda step: write([number])


def load(run):
    run.chunks("load", reader=range(4), writer=write, chunk_size=2)


def crash(definition):
    with testing.crash_after(1):
        testing.run(definition)


@pytest.mark.parametrize("kind", ["jobs", "partitions", "chunks"])
def test_no_later_step_commits_after_an_unfinished_one_is_passed_by(kind):
    child, body, each = job(bill), partition(bill_share), [{"number": 0}, {"number": 1}]

    @batch_job
    def billing(run):
        if not run.dry_run:
            Parent.objects.get_or_create(pk=1)
        if Row.objects.exists():
            pass
        elif kind == "chunks":
            run.chunks("bill", reader=[0, 1], writer=lambda numbers: bill(*numbers), chunk_size=1)
        else:
            getattr(run, kind)("bill", child if kind == "jobs" else body, each)
        with suppress(exceptions.CheckpointPassedBy):
            run.step("close", note(8))
        run.step("report", note(9))

    with suppress(Boom, exceptions.CheckpointPassedBy):
        testing.run(billing)
    with pytest.raises(exceptions.CheckpointPassedBy, match="Step 'bill' has"):
        testing.run(billing)
    assert (latest().status, written()) == ("FAILED", [0])


@pytest.mark.django_db(transaction=True)
def test_a_loop_may_have_other_keys_ahead_of_an_unfinished_step():
    pending, calls = [10, 20], []

    @batch_job
    def each(run):
        for key in pending:
            run.step(f"bill:{key}", note(key))
            Parent.objects.create()
        calls.append(run.dry_run)
        load(run)

    crash(each)
    pending[:] = [5, 30]
    assert testing.run(each).status == "COMPLETED"
    assert written() == [10, 20, 0, 1, 5, 30, 2, 3]
    assert (calls, Parent.objects.count()) == ([False, True, False], 4)


def test_a_new_step_that_turns_the_function_away_lets_no_other_follow():
    is_deployed = False

    @batch_job
    def definition(run):
        if is_deployed:
            run.step("new", note(7))
        if 7 not in written():
            load(run)
        run.step("close", note(8))

    crash(definition)
    is_deployed = True
    with pytest.raises(exceptions.CheckpointPassedBy):
        testing.run(definition)
    assert written() == [0, 1, 7]


def test_a_failure_that_is_caught_ahead_of_an_unfinished_step_stays_caught():
    is_deployed = False

    @batch_job
    def definition(run):
        if is_deployed:
            try:
                run.step("new", boom)
            except StepFailed:
                run.step("fallback", note(7))
        load(run)

    crash(definition)
    is_deployed = True
    assert (testing.run(definition).status, written()) == ("COMPLETED", [0, 1, 7, 2, 3])


def test_a_loop_that_waits_for_its_own_steps_is_refused_and_does_not_hang(monkeypatch):
    monkeypatch.setattr("batchmeta.engine.look_ahead.MOST_STEPS", 5)
    is_deployed = False

    @batch_job
    def definition(run):
        number = 0
        while is_deployed and 7 not in written():
            run.step(f"try:{(number := number + 1)}", note(7))
        load(run)

    crash(definition)
    is_deployed = True
    with pytest.raises(exceptions.CheckpointPassedBy):
        testing.run(definition)


def before(run):
    run.step("charge", note(1))
    for key in (2,):
        run.step(f"bill:{key}", note(key))
    run.step("finish", boom)


def restart_as(function):
    with pytest.raises(Boom):
        testing.run(batch_job(name="job")(before))
    return testing.run(batch_job(name="job")(function))


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda run: run.step("collect", note(1)), "charge"),
        (lambda run: run.chunks("collect", reader=[1], writer=write), "charge"),
        (lambda run: [run.step("charge", boom), run.step(f"invoice:{2}", note(2))], "bill:2"),
    ],
)
def test_a_completed_step_that_is_renamed_does_not_run_again(function, name):
    with pytest.raises(exceptions.CheckpointPassedBy, match=f"was='{name}'"):
        restart_as(function)
    assert written() == [1, 2]


def test_a_name_may_come_from_a_variable():
    def define(name):
        return batch_job(name="job")(lambda run: [run.step(name, note(1)), boom()])

    for name, error in (("old", Boom), ("new", exceptions.CheckpointPassedBy)):
        with pytest.raises(error):
            testing.run(define(name))
    assert written() == [1]


def test_steps_may_be_renamed_with_was_added_and_removed():
    def after(run):
        run.step("added", note(3))
        run.step("collect", boom, was="charge")
        for key in (4,):
            run.step(f"bill:{key}", note(key))
        run.step("finish", nothing)

    assert (restart_as(after).status, written()) == ("COMPLETED", [1, 2, 3, 4])


def test_a_step_may_be_removed_from_before_the_one_that_resumes():
    restart_as(lambda run: [run.step("finish", nothing), run.step("added", note(3))])
    assert written() == [1, 2, 3]


def test_a_restart_may_take_another_branch():
    finish = failing(nothing, 0, times=1)

    @batch_job
    def definition(run):
        if Row.objects.exists():
            run.step("update", note(2))
        else:
            run.step("create", note(1))
        finish(0)

    with pytest.raises(Boom):
        testing.run(definition)
    assert (testing.run(definition).status, written()) == ("COMPLETED", [1, 2])
