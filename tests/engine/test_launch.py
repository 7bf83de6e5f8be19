from datetime import UTC, date, datetime

import pytest
from django.db import transaction

from batchmeta import Retry, RetryLater, Secret, batch_job, exceptions, operations, testing
from batchmeta.definitions.definition import Request
from batchmeta.models import Job, JobExecution, JobInstance
from batchmeta.repository.memory import MemoryRepository, Store
from tests.engine.jobs import Boom, boom, failing, latest, nothing, one_step, steps, write, written

pytestmark = pytest.mark.django_db

DAY = date(2026, 1, 31)


def daily(writer=write, **options):
    @batch_job(non_identifying={"size"}, **options)
    def job(run, day: date, size: int = 2):
        run.chunks("load", reader=range(5), writer=writer, chunk_size=size)

    return job


def run_id(execution):
    return next(p.value for p in execution.parameters if p.name == "run.id" and p.identifying)


@pytest.mark.django_db(transaction=True)
def test_run_returns_a_failed_execution_resumes_it_and_then_refuses():
    job = daily(failing(write, 3, times=1))
    failed = job.run(day=DAY)
    assert (failed.status, steps(failed), written()) == ("FAILED", [("load", "FAILED")], [0, 1])
    assert failed.reason == "StepFailed: Step 'load' failed: Boom: bad item (at records 3 to 4)"
    assert "Traceback" in failed.steps[0].exit_message

    done = job.run(day="2026-01-31", size=1)
    assert (done.status, done.instance, written()) == ("COMPLETED", failed.instance, [*range(5)])
    assert done.steps[0].commit_count == 3
    for start in (job.run, job.enqueue):
        with pytest.raises(exceptions.JobAlreadyComplete):
            start(day=DAY)


@pytest.mark.django_db(transaction=True)
def test_run_refuses_inside_atomic():
    with transaction.atomic(), pytest.raises(exceptions.InsideTransaction):
        daily().run(day=DAY)
    assert not Job.objects.exists()


def test_invalid_parameters_leave_no_instance():
    with pytest.raises(exceptions.InvalidParameters):
        testing.run(daily(), day="soon")
    assert not JobInstance.objects.exists()


def test_an_instance_has_one_live_lineage():
    job = daily()
    first = job.enqueue(day=DAY)
    assert job.enqueue(day=DAY, size=9) == first
    assert job.enqueue(day=date(2026, 2, 1)) != first
    testing.run(job, day=DAY)
    assert first.current().status == "COMPLETED"


@pytest.mark.parametrize(
    ("day", "refusal"),
    [(DAY, exceptions.JobAlreadyRunning), (date(2026, 2, 1), exceptions.ConcurrencyKeyActive)],
)
def test_a_running_job_keeps_its_instance_and_its_key(day, refusal):
    def start_another(items):
        with pytest.raises(refusal):
            testing.run(job, day=day)

    job = daily(start_another, concurrency_key="trades")
    assert testing.run(job, day=DAY).status == "COMPLETED"
    assert JobExecution.objects.count() == 1


def test_a_job_that_is_not_restartable():
    job = daily(boom, restartable=False)
    with pytest.raises(Boom):
        testing.run(job, day=DAY)
    with pytest.raises(exceptions.JobNotRestartable):
        testing.run(job, day=DAY)
    with pytest.raises(exceptions.JobNotRestartable):
        operations.restart(latest().id)


def test_a_new_optional_parameter_and_a_rotated_secret_keep_the_instance():
    @batch_job
    def job(run, day: date, token: Secret[str]):
        boom()

    with pytest.raises(Boom):
        testing.run(job, day=DAY, token="old token")
    instance, tokens = latest().instance, []

    @batch_job
    def job(run, day: date, token: Secret[str], region: str | None = None):
        tokens.append(token.get_secret_value())

    assert testing.run(job, day=DAY, token="new token").instance == instance
    assert tokens == ["new token"]


def test_parameters_are_fixed_at_enqueue():
    daily().enqueue(day=DAY)
    sizes = []

    @batch_job(non_identifying={"size"})
    def job(run, day: date, size: int = 99):
        sizes.append(size)

    testing.drain()
    assert sizes == [2]


def test_running_a_repeatable_job_first_resumes_an_unfinished_instance():
    job = one_step()
    with testing.crash_after(1):
        executions = [testing.run(job)]
    executions += [testing.run(job), testing.run(job)]
    assert list(map(run_id, executions)) == ["1", "1", "2"]
    assert written() == [*range(10)] * 2


def test_a_repeatable_job_resumes_only_with_the_same_parameters():
    job = daily(repeatable=True)
    with testing.crash_after(1):
        crashed = testing.run(job, day=DAY)
    assert testing.run(job, day="2026-02-01").instance != crashed.instance
    assert testing.run(job, day=DAY).instance == crashed.instance


def test_each_enqueue_of_a_repeatable_job_is_an_instance_that_its_retries_keep():
    job = daily(failing(write, 3, times=1), repeatable=True, retry=Retry(Boom))
    job.enqueue(day=DAY)
    job.enqueue(day=DAY)
    attempts = testing.drain()
    assert len(attempts) == 3
    assert len({(attempt.root_job_id, attempt.run_id) for attempt in attempts}) == 2
    assert sorted(written()) == sorted([*range(5)] * 2)


def test_a_tick_identifies_the_instance_and_survives_a_restart():
    ticks, seen = [datetime(2026, 1, day, tzinfo=UTC) for day in (1, 2)], []

    @batch_job
    def job(run):
        seen.append(run.scheduled_for)
        run.chunks("load", reader=range(2), writer=write, chunk_size=1)

    request = job.request({})
    for tick in ticks:
        operations.enqueue(Request(job, request.arguments, request.options, tick))
        with testing.crash_after(1):
            testing.drain()
    assert seen == [ticks[0], ticks[0], ticks[1], ticks[1]]
    assert JobInstance.objects.count() == 2


def test_stop_takes_effect_after_the_chunk_and_restart_goes_on():
    def write_and_stop(items):
        write(items)
        if 4 in items:
            operations.stop(latest().id)

    stopped = testing.run(one_step(writer=write_and_stop))
    assert (stopped.status, stopped.exit_code) == ("STOPPED", "STOPPED")
    assert (steps(stopped), written()) == ([("load", "STOPPED")], [*range(6)])
    assert testing.drain() == []
    operations.restart(stopped.id)
    testing.drain()
    assert (latest().status, written()) == ("COMPLETED", [*range(10)])


def test_an_abandoned_instance_is_closed():
    job = daily()
    with testing.crash_after(1):
        operations.abandon(testing.run(job, day=DAY).id)
    assert testing.drain() == []
    with pytest.raises(exceptions.JobAbandoned):
        testing.run(job, day=DAY)


def test_an_owner_that_was_recovered_starts_no_further_step():
    @batch_job
    def job(run):
        run.step("a", nothing)
        operations.recover(run.execution_id, force=True)
        run.step("b", lambda step: write([1]))

    execution = testing.run(job)
    assert (execution.status, steps(execution)) == ("FAILED", [("a", "COMPLETED")])
    assert written() == []


def test_retry_later_stops_at_the_checkpoint_and_costs_no_attempt():
    one_step(writer=failing(write, 4, times=2, error=lambda _: RetryLater(3600))).enqueue()
    assert [job.status for job in testing.drain()] == ["INTERRUPTED", "INTERRUPTED", "COMPLETED"]
    statuses = JobExecution.objects.order_by("pk").values_list("status", flat=True)
    assert (list(statuses), written()) == (["STOPPED", "STOPPED", "COMPLETED"], [*range(10)])


def test_history_can_be_kept_in_memory(settings, monkeypatch):
    settings.BATCHMETA = {"REPOSITORY": "batchmeta.repository.memory.MemoryRepository"}
    monkeypatch.setattr(MemoryRepository, "shared", Store())
    job = one_step(writer=failing(write, 7, times=1))
    with testing.crash_after(1):
        assert testing.run(job).status == "FAILED"
    with pytest.raises(Boom):
        testing.run(job)
    assert (testing.run(job).status, written()) == ("COMPLETED", [*range(10)])
    assert not JobExecution.objects.exists()
