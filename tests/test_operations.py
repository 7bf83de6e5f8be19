"""Stop, restart, abandon and recover."""

from datetime import datetime

import pytest

from batchmeta import batch_job, job, operations, testing
from batchmeta.exceptions import (
    IllegalTransition,
    InvalidParameters,
    JobAbandoned,
    JobAlreadyComplete,
    JobAlreadyRunning,
    JobNotRestartable,
    NotFound,
)
from batchmeta.models import Job, JobExecution
from batchmeta.repository import get_repository
from batchmeta.repository.identity import identify
from tests.support.queue import claim, expire, run, statuses
from tests.testapp.jobs import one_step, write
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db


@pytest.fixture
def interrupt():
    """Run a job of three chunks, calling a function with its execution's id after the first."""

    def start(function, **options):
        calls = [function]

        @batch_job(**options)
        def three(run, name: str = "a"):
            def between():
                if calls:
                    calls.pop()(run.execution_id)

            run.chunks("load", reader=range(3), writer=write, chunk_size=1, throttle=between)

        three.enqueue()
        return run(*claim())

    return start


def written():
    return sorted(Row.objects.values_list("number", flat=True))


@pytest.mark.parametrize("verb", ["stop", "cancel"])
def test_a_stop_takes_effect_at_the_next_chunk_and_restart_goes_on(interrupt, verb):
    def stop(id):
        getattr(operations, verb)(id if verb == "stop" else Job.objects.get().job_id)

    job = interrupt(stop)
    assert (job.status, job.execution.status, written()) == ("CANCELLED", "STOPPED", [0])
    assert job.execution.steps.get().status == "STOPPED"
    with pytest.raises(IllegalTransition, match="STOPPED"):
        operations.stop(job.execution_id)

    assert operations.restart(job.execution_id).root_job_id == job.job_id
    with pytest.raises(IllegalTransition, match="RETRY_PENDING"):
        operations.restart(job.execution_id)
    testing.drain()
    assert (statuses(job), written()) == (["CANCELLED", "COMPLETED"], [0, 1, 2])
    with pytest.raises(JobAlreadyComplete):
        operations.restart(job.execution_id)


def test_a_stop_that_comes_after_the_last_step_leaves_the_job_completed():
    @batch_job
    def quick(run):
        run.step("only", lambda step: None)
        operations.stop(run.execution_id)

    assert testing.run(quick).status == Job.objects.get().status == "COMPLETED"


def test_a_cancel_before_the_launch_leaves_no_history():
    job = one_step.enqueue(name="a")
    [claimed] = claim()
    operations.cancel(job.job_id)
    assert run(claimed).status == "CANCELLED"
    assert not JobExecution.objects.exists()


def test_a_stop_that_loses_the_race_with_recovery_still_stops_the_job(interrupt):
    job = interrupt(lambda id: operations.recover(id, force=True))
    operations.stop(job.execution_id)
    assert statuses(job) == ["INTERRUPTED", "CANCELLED"]


def test_what_is_illegal_while_it_runs(interrupt):
    def meddle(id):
        with pytest.raises(JobAlreadyRunning):
            operations.restart(id)
        with pytest.raises(IllegalTransition, match="Cancel that job first"):
            operations.abandon(id)
        with pytest.raises(IllegalTransition, match="still has a lease"):
            operations.recover(id)

    assert interrupt(meddle).status == "COMPLETED"


def test_recover_fences_off_the_owner_and_queues_the_next_attempt(interrupt):
    def recover(id):
        expire(Job.objects.get())
        assert operations.recover(id).status == "FAILED"

    job = interrupt(recover)
    assert (statuses(job), written()) == (["INTERRUPTED", "RETRY_PENDING"], [0])
    testing.drain()
    assert written() == [0, 1, 2]


def test_abandon_closes_the_instance_and_cancels_a_waiting_restart(interrupt):
    job = interrupt(operations.stop)
    operations.restart(job.execution_id)

    assert operations.abandon(job.execution_id).status == "ABANDONED"
    assert statuses(job) == ["CANCELLED", "CANCELLED"]
    with pytest.raises(JobAbandoned):
        operations.retry(job.job_id)
    with pytest.raises(IllegalTransition, match="ABANDONED"):
        operations.abandon(job.execution_id)


def test_an_unrestartable_job_is_refused_a_restart(interrupt):
    job = interrupt(operations.stop, restartable=False)
    with pytest.raises(JobNotRestartable):
        operations.restart(job.execution_id)


def test_an_execution_of_another_program_is_stopped_and_recovered_in_history_alone():
    foreign = get_repository().launch(identify(one_step, {"name": "a"}))
    with pytest.raises(JobAlreadyRunning):
        one_step.enqueue(name="a")
    assert operations.stop(foreign.id).status == "STOPPING"
    assert operations.recover(foreign.id).status == "STOPPED"
    assert testing.run(one_step, name="a").instance == foreign.instance


@pytest.mark.parametrize("verb", ["stop", "restart", "abandon", "recover"])
def test_an_unknown_execution(verb):
    with pytest.raises(NotFound, match="404"):
        getattr(operations, verb)(404)


@pytest.mark.parametrize(
    ("name", "parameters", "field"),
    [
        ("first", {"ids": []}, "concurrency_key"),
        ("since", {"moment": "0001-01-01T00:00:00+14:00"}, "moment"),
        ("since", {"moment": "2026-01-01T00:00:00Z", "note": "x" * 2501}, "note"),
    ],
)
def test_a_request_refuses_values_that_a_key_or_history_cannot_hold(name, parameters, field):
    @job(concurrency_key="{ids[0]}")
    def first(ids: list[int]): ...

    @batch_job
    def since(run, moment: datetime, note: str = ""): ...

    with pytest.raises(InvalidParameters) as refusal:
        operations.request(name, parameters)
    assert list(refusal.value.errors) == [field]
