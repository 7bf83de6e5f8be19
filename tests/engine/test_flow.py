from contextlib import suppress

import pytest
from django.db import transaction

from batchmeta import StepFailed, batch_job, exceptions, operations, testing
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter
from tests.engine.jobs import (
    Boom,
    boom,
    failing,
    latest,
    nothing,
    one_step,
    outcome,
    steps,
    write,
    written,
)

pytestmark = pytest.mark.django_db


def load(run, name="load", **options):
    return run.chunks(name, **{"reader": range(6), "writer": write, "chunk_size": 2, **options})


def crash(job, chunk=1):
    with testing.crash_after(chunk):
        testing.run(job)


def test_a_restart_passes_completed_steps_and_gets_their_outcomes():
    seen = []

    def choose(step):
        step.context["names"], step.exit_code = ["x", "y"], "TWO"

    @batch_job
    def job(run):
        chosen = run.step("choose", choose)
        loads = [load(run, name) for name in chosen.context["names"]]
        seen.append((chosen.exit_code, [each.write_count for each in loads]))

    crash(job, 4)
    assert steps(testing.run(job)) == [("y", "COMPLETED")]
    assert (seen, written()) == ([("TWO", [6, 6])], [*range(6)] * 2)


def test_a_step_that_is_passed_opens_nothing(tmp_path):
    source, target = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("a,b\n1,2\n")

    @batch_job
    def job(run):
        run.chunks("copy", reader=CsvReader(source), writer=CsvWriter(target))
        load(run)

    crash(job, 2)
    source.unlink()
    target.unlink()
    assert testing.run(job).status == "COMPLETED"
    assert list(tmp_path.iterdir()) == []


def test_a_failure_that_was_caught_is_replayed():
    failures = []
    writer = failing(write, 2, times=1)

    @batch_job
    def job(run):
        try:
            load(run, writer=writer)
        except StepFailed as failure:
            failures.append(failure)
            load(run, "fallback", reader=range(10, 14))

    crash(job, 2)
    execution = testing.run(job)
    assert (execution.status, steps(execution)) == ("COMPLETED", [("fallback", "COMPLETED")])
    assert written() == [0, 1, 10, 11, 12, 13]
    first, replayed = failures
    assert (str(replayed), replayed.outcome.write_count) == (str(first), 2)
    assert (type(first.__cause__), replayed.__cause__) == (Boom, None)


@pytest.mark.parametrize("how", ["again", "from", "during", "grouped"])
def test_a_caught_failure_that_fails_the_job_is_resumed(how):
    writer = failing(write, 2, times=1)

    @batch_job
    def job(run):
        try:
            load(run, writer=writer)
            return
        except StepFailed as failure:
            run.step("warn", nothing)
            if how == "again":
                raise
            if how == "during":
                boom()
            kept = failure
        if how == "from":
            raise Boom from kept
        raise ExceptionGroup("Some steps failed.", [kept])

    with pytest.raises((Boom, ExceptionGroup)):
        testing.run(job)
    assert steps(testing.run(job)) == [("load", "COMPLETED")]
    assert written() == [*range(6)]


def test_a_fallback_that_fails_is_what_resumes():
    first, fallback = failing(write, 0, times=1), failing(write, 12, times=1)

    @batch_job
    def job(run):
        try:
            load(run, writer=first)
        except StepFailed:
            load(run, "fallback", reader=range(10, 14), writer=fallback)

    with pytest.raises(Boom):
        testing.run(job)
    assert steps(testing.run(job)) == [("fallback", "COMPLETED")]
    assert written() == [10, 11, 12, 13]


@pytest.mark.parametrize("ending", [nothing, boom])
def test_no_step_starts_while_a_stop_unwinds_even_if_it_is_swallowed(ending):
    @batch_job
    def job(run):
        with suppress(BaseException):
            try:
                load(run, throttle=lambda: operations.stop(run.execution_id))
            except Exception:
                write([98])
            finally:
                run.step("clean up", lambda step: write([99]))
        ending()

    execution = testing.run(job)
    assert (execution.status, steps(execution)) == ("STOPPED", [("load", "STOPPED")])
    assert written() == [0, 1]


def twice(run):
    run.step("a", nothing)
    run.step("a", nothing)


def inside_atomic(run):
    with transaction.atomic():
        run.step("a", nothing)


async def coroutine(argument): ...


def generator(argument):
    yield argument


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (twice, exceptions.DuplicateStep, "'a' is used twice"),
        (inside_atomic, exceptions.InsideTransaction, "inside atomic"),
        (lambda run: run.step("a", lambda _: load(run)), RuntimeError, "inside step 'a'"),
        (lambda run: run.step("a", lambda step: step.save()), RuntimeError, "atomic=False"),
        (lambda run: run.step("x" * 101, nothing), ValueError, "1 to 100"),
        (lambda run: run.step("a", coroutine), TypeError, "nothing would run it"),
        (lambda run: run.step("a", None), TypeError, "must be callable"),
        (lambda run: load(run, writer=coroutine), TypeError, "nothing would run it"),
        (lambda run: load(run, processor=generator), TypeError, "nothing would run it"),
        (lambda run: load(run, chunk_size=0), ValueError, "at least 1"),
        (lambda run: load(run, skip=KeyError), TypeError, "Expected Skip"),
        (lambda run: load(run, retry=3), TypeError, "Expected Retry"),
        (lambda run: load(run, throttle="1s"), TypeError, "seconds or a callable"),
    ],
)
def test_mistakes_are_named(function, error, message):
    with pytest.raises(error, match=message):
        testing.run(batch_job(function))
    assert written() == []


def named(name, **options):
    return batch_job(name="job")(lambda run: load(run, name, reader=range(8), **options))


def test_a_renamed_step_is_refused_until_it_says_what_it_was():
    crash(named("old"))
    with pytest.raises(exceptions.CheckpointPassedBy, match="was='old'"):
        testing.run(named("new"))
    assert written() == [0, 1]
    testing.run(named("new", was="old"))
    assert written() == [*range(8)]


@pytest.mark.parametrize("last", ["c", "a"])
def test_a_step_keeps_its_counts_through_any_number_of_names(last):
    crash(named("a"))
    crash(named("b", was="a"))
    crash(named(last, was="b"))
    testing.run(named(last))
    assert [(o.name, o.write_count) for o in operations.outcomes(latest().id)] == [(last, 8)]
    assert written() == [*range(8)]


def test_a_checkpoint_that_is_left_behind_keeps_the_job_from_completing():
    crash(named("old"))
    with pytest.raises(exceptions.CheckpointPassedBy):
        testing.run(batch_job(name="job")(lambda run: None))
    assert latest().status == "FAILED"


def test_allow_start_if_complete_starts_afresh_and_resumes_its_own_pass():
    writer = failing(write, 2, times=1)

    @batch_job
    def job(run):
        load(run, "stage", reader=range(10, 14), allow_start_if_complete=True)
        load(run, writer=writer)

    with pytest.raises(Boom):
        testing.run(job)
    crash(job, 1)
    testing.run(job)
    assert written() == [10, 11, 12, 13, 0, 1, 10, 11, 12, 13, 2, 3, 4, 5]
    assert [each.write_count for each in operations.outcomes(latest().id)] == [4, 6]


def test_start_limit_counts_starts_across_executions():
    job = one_step(writer=boom, start_limit=2)
    for error in (Boom, Boom, exceptions.StartLimitExceeded):
        with pytest.raises(error):
            testing.run(job)
    assert (latest().status, latest().steps) == ("FAILED", [])


def test_exit_codes():
    @batch_job
    def job(run):
        loaded = load(run, exit_code=lambda outcome: f"WROTE {outcome.write_count}")
        run.exit_code = loaded.exit_code.lower()

    crash(job)
    execution = testing.run(job)
    assert (execution.status, execution.exit_code) == ("COMPLETED", "wrote 6")
    assert (outcome().status, outcome().exit_code) == ("COMPLETED", "WROTE 6")
    assert testing.run(batch_job(lambda run: None)).exit_code == "NOOP"


def test_an_error_that_no_database_would_store_is_still_recorded():
    def fail(step):
        step.exit_code = "NO FILE"
        raise Boom("\x00\ud800" + "x" * 100_000)

    with pytest.raises(Boom):
        testing.run(batch_job(lambda run: run.step("a", fail)))
    (step,) = latest().steps
    assert (step.status, step.exit_code, len(step.exit_message)) == ("FAILED", "NO FILE", 2500)
    assert step.reason.startswith("Boom: \ufffd\ufffdxxx")
