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


def after_failing(old, new):
    with pytest.raises(Boom):
        testing.run(batch_job(name="job")(old))
    return testing.run(batch_job(name="job")(new))


def once(run, name):
    run.step(name, note(1))


class Names:
    OLD, NEW = "update", "update_stock"


RENAMINGS = {
    "keyword": (
        lambda run: [run.step("update", note(1)), boom()],
        lambda run: [run.step("update_stock", note(1)), nothing(dict(on_conflict="update"))],  # noqa: C408
    ),
    "argument": (
        lambda run: [run.step("number", note(1)), Row.objects.values("number"), boom()],
        lambda run: [run.step("add_number", note(1)), Row.objects.values("number")],
    ),
    "result": (
        lambda run: [run.step("charge", note(1)), boom()],
        lambda run: {"charge": run.step("charge_cards", note(1)).status},
    ),
    "after a key": (
        lambda run: [[run.step(f"{key}:charge", note(1)) for key in "a"], boom()],
        lambda run: [run.step(f"{key}:bill", note(1)) for key in "a"],
    ),
    "format": (
        lambda run: [[run.step("{}:charge".format(key), note(1)) for key in "a"], boom()],  # noqa: UP032
        lambda run: [run.step(key + ":bill", note(1)) for key in "a"],
    ),
    "helper": (
        lambda run: [once(run, "number"), Row.objects.values("number"), boom()],
        lambda run: [once(run, "add_number"), Row.objects.values("number")],
    ),
    "member": (
        lambda run: [run.step(Names.OLD, note(1)), boom()],
        lambda run: [run.step(Names.NEW, note(1)), nothing(Names.OLD)],
    ),
    "no source": (
        eval("lambda run: [run.step('old', note(1)), boom()]"),
        eval("lambda run: run.step('new', note(1))"),
    ),
}


@pytest.mark.parametrize("how", RENAMINGS)
def test_a_renaming_is_seen_though_the_old_word_stays_for_another_purpose(how):
    with pytest.raises(exceptions.CheckpointPassedBy, match="was="):
        after_failing(*RENAMINGS[how])
    assert written() == [1]


def test_a_loop_may_have_other_keys_at_the_start_of_its_names():
    keys = [1]

    def each(run):
        for key in keys:
            run.step(f"{key}:bill", note(key))
            once(run, f"{key}:note")
        if keys.pop() == 1:
            keys.append(2)
            boom()

    assert (after_failing(each, each).status, written()) == ("COMPLETED", [1, 1, 2, 1])


def add(number: int):
    write([number])


def add_share(run, number: int):
    run.step("add", note(number))


@pytest.mark.parametrize("kind", ["jobs", "partitions"])
@pytest.mark.parametrize("shape", ["for", "while", "if"])
def test_a_step_whose_jobs_have_all_completed_may_be_passed_by(kind, shape):
    child = job(add) if kind == "jobs" else partition(add_share)

    @batch_job
    def billing(run):
        fan_out = getattr(run, kind)
        if shape == "for":
            for key in sorted({0, 1} - set(written())):
                fan_out(f"bill:{key}", child, [{"number": key}])
        elif shape == "while":
            while (key := len(written())) < 2:
                fan_out(f"round:{key}", child, [{"number": key}])
        else:
            if not written():
                fan_out("bill", child, [{"number": 0}])
            run.step("close", note(1))

    queued = billing.enqueue()
    testing.drain()
    assert (queued.current().status, written()) == ("COMPLETED", [0, 1])
    assert {step.status for step in latest().steps} == {"COMPLETED"}


def test_a_step_that_is_renamed_while_it_waits_does_not_queue_its_jobs_again():
    def deploy(number: int):
        write([number])
        batch_job(name="job")(lambda run: run.jobs("new", child, [{"number": 2}]))

    child = job(deploy)
    batch_job(name="job")(lambda run: run.jobs("old", child, [{"number": 1}])).enqueue()
    with pytest.raises(exceptions.CheckpointPassedBy, match="was='old'"):
        testing.drain()
    assert written() == [1]


def decide(step):
    step.context["is_due"] = True


CONDITIONS = {
    "item": lambda run, check: run.step("check", check).context["is_due"],
    "get": lambda run, check: run.step("check", check).context.get("is_due"),
    "job's": lambda run, check: (
        run.step("check", lambda step: [check(step), run.context.update(step.context)])
        and run.context["is_due"]
    ),
}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_step_that_decides_may_be_added_ahead_of_an_unfinished_one(condition):
    def deployed(check):
        def function(run):
            if CONDITIONS[condition](run, check):
                load(run)

        return batch_job(name="job")(function)

    crash(batch_job(name="job")(load))
    # One that writes may as well be a step that was meant to come after the load.
    with pytest.raises(exceptions.CheckpointPassedBy, match="step 'check' would run"):
        testing.run(deployed(lambda step: [write([9]), decide(step)]))
    assert (testing.run(deployed(decide)).status, written()) == ("COMPLETED", [0, 1, 2, 3])


@pytest.mark.django_db(transaction=True)
def test_a_loop_of_chunked_steps_may_get_keys_ahead_of_the_unfinished_ones():
    keys = [30]

    @batch_job
    def each(run):
        for key in sorted(keys):
            run.chunks(f"load:{key}", reader=[key, key + 1], writer=write, chunk_size=1)

    for key in (20, 10):
        crash(each)
        keys.append(key)
    assert (testing.run(each).status, written()) == ("COMPLETED", [30, 20, 10, 11, 21, 31])


@pytest.mark.parametrize("kind", ["jobs", "partitions"])
def test_a_step_with_jobs_may_be_added_ahead_of_an_unfinished_one(kind):
    child = job(add) if kind == "jobs" else partition(add_share)

    def deployed(run):
        getattr(run, kind)("new", child, [{"number": 7}])
        load(run)

    crash(batch_job(name="job")(load))
    assert testing.run(batch_job(name="job")(deployed)).status == "COMPLETED"
    assert written() == [0, 1, 7, 2, 3]
