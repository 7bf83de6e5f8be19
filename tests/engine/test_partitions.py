import io
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import transaction

from batchmeta import (
    File,
    Retry,
    Secret,
    Skip,
    StepFailed,
    batch_job,
    operations,
    partition,
    partitioners,
    signals,
    testing,
)
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import (
    IllegalTransition,
    InvalidContext,
    InvalidParameters,
    Unsupported,
)
from batchmeta.lifecycle import fanout, parents, recovery
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job, JobExecution, StepExecution
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, expire, run, someone_is_blocked, statuses
from tests.testapp.jobs import record, write
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db
calls, faults = [], {}


@pytest.fixture(autouse=True)
def _fresh():
    calls.clear(), faults.clear()


@pytest.fixture(params=["queue", "no queue"])
def either(request, settings, monkeypatch):
    if request.param == "no queue":
        from batchmeta.repository.memory import MemoryRepository, Store

        monkeypatch.setattr(MemoryRepository, "shared", Store())
        settings.BATCHMETA = {"REPOSITORY": "batchmeta.repository.memory.MemoryRepository"}


@partition
def tens(run, start: int):
    def process(number):
        if number in faults:
            raise faults[number]
        run.current_step.context["last"] = number
        return number

    calls.append(start)
    numbers = range(start, start + 10)
    skip = Skip(KeyError)
    run.chunks("copy", reader=numbers, processor=process, writer=write, chunk_size=5, skip=skip)


@partition(retry=Retry(OSError, backoff=600))
def scripted(run, token: Secret[str] | None = None):
    faults["script"](run, token)


def define(split=({"start": 0}, {"start": 10}, {"start": 20}), key=None, **options):
    outcomes = []

    @batch_job(concurrency_key=key)
    def spread(run, name: str = "a"):
        run.step("before", lambda step: calls.append("before"), allow_start_if_complete=True)
        outcomes.append(run.partitions("load", tens, split, **options))

    return spread, outcomes


def written():
    return sorted(Row.objects.values_list("number", flat=True))


def test_partitions_have_their_own_rows_and_add_up_in_the_parent(either):
    faults[13] = KeyError()
    spread, outcomes = define()
    execution = testing.run(spread)

    assert written() == [n for n in range(30) if n != 13]
    assert calls == ["before", 0, 10, 20]
    assert [(step.name, step.status, step.write_count) for step in execution.steps[1:]] == [
        ("load", "COMPLETED", 29),
        ("load:0", "COMPLETED", 10),
        ("load:1", "COMPLETED", 9),
        ("load:2", "COMPLETED", 10),
    ]
    [outcome] = outcomes
    assert (outcome.read_count, execution.totals.read_count) == (30, 30)
    assert [skip.item for skip in outcome.skips] == [13]
    assert {key: part.context["last"] for key, part in outcome.partitions.items()} == {
        "0": 9,
        "1": 19,
        "2": 29,
    }


def test_the_parent_waits_with_its_key_and_no_lease_and_max_parallel_holds():
    spread, _ = define(key="k", max_parallel=2)
    job, behind = spread.using(priority=3).enqueue(), record.using(concurrency_key="k")
    parent = run(*claim())
    assert (parent.status, parent.lease_expires_at) == ("WAITING", None)
    assert parent.execution.status == "STARTED"
    behind.enqueue(number=99)

    first, second = claim()
    assert (first.partition, second.partition, first.priority) == ("load:0", "load:1", 3)
    run(first)
    [third] = claim()
    assert job.current().progress == {"done": 1, "total": 3, "message": "load"}
    run(third), run(second)
    assert run(*claim()).status == "COMPLETED"
    assert (statuses(job), JobExecution.objects.count()) == (["COMPLETED"], 1)


def test_signals_come_once_though_the_function_is_called_twice():
    heard = []

    def receiver(signal, step=None, **kwargs):
        heard.append(step.name if step else "job")

    for signal in (signals.before_job, signals.before_step):
        signal.connect(receiver)
    testing.run(define([{"start": 0}])[0])
    assert heard == ["job", "before", "load", "load:0"]


def test_a_restart_reruns_only_unfinished_partitions_over_the_original_split():
    split = {"north": {"start": 0}, "south": {"start": 10}}
    spread, outcomes = define(lambda: split)
    faults[17] = OSError("disk")
    with pytest.raises(OSError, match="disk"):
        testing.run(spread)
    failed = JobExecution.objects.get()
    assert "1 of 2 partitions failed. load:south: " in failed.exit_message
    assert failed.steps.get(step_name="load").write_count == 15
    with pytest.raises(IllegalTransition, match="partition"):
        operations.retry(Job.objects.get(partition="load:south").job_id)

    split, _ = {"other": {"start": 100}}, (faults.clear(), calls.clear())
    execution = testing.run(spread)
    assert (calls, written()) == (["before", 10], list(range(20)))
    assert [step.write_count for step in execution.steps[1:]] == [5, 5]
    assert outcomes[-1].write_count == 20


def test_a_crashed_partition_resumes_within_the_execution():
    with testing.crash_after(1, step="load:1"):
        execution = testing.run(define()[0])

    assert (execution.status, written()) == ("COMPLETED", list(range(30)))
    assert [s.status for s in execution.steps if s.name == "load:1"] == ["FAILED", "COMPLETED"]
    assert execution.totals.write_count == 30


def test_a_superseded_partition_starts_no_step_while_its_execution_runs_on():
    define([{"start": 0}])[0].enqueue()
    run(*claim())
    [stale] = claim()
    expire(stale)
    recovery.sweep()
    run(stale)
    assert not StepExecution.objects.filter(step_name="load:0").exists()
    testing.drain()
    assert written() == list(range(10))


def test_a_stop_reaches_every_partition_and_a_restart_goes_on():
    job = define(max_parallel=2)[0].enqueue()
    execution_id = run(*claim()).execution_id
    run(*claim(1))
    [running] = claim(1)
    with pytest.raises(IllegalTransition, match="partitions"):
        operations.recover(execution_id, force=True)

    assert operations.stop(execution_id).status == "STOPPING"
    assert (claim(), job.current().status) == ([], "WAITING")
    assert run(running).status == "CANCELLED"
    assert statuses(job) == ["CANCELLED"]
    step = StepExecution.objects.get(step_name="load")
    assert (step.job_execution.status, step.status, step.write_count) == ("STOPPED", "STOPPED", 10)

    operations.restart(execution_id)
    testing.drain()
    assert written() == list(range(30))


def test_a_cancel_is_immediate_when_no_partition_runs():
    job = define(max_parallel=1)[0].enqueue()
    run(*claim())
    assert operations.cancel(job.job_id).status == "CANCELLED"
    assert not Job.objects.live().exists()


@pytest.mark.django_db(transaction=True)
def test_run_takes_over_a_waiting_parent_and_needs_no_worker():
    spread, _ = define()
    spread.enqueue()
    run(*claim())
    expire(*claim(1))

    assert spread.run().status == "COMPLETED"
    assert (written(), JobExecution.objects.count()) == (list(range(30)), 1)


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_two_partitions_that_end_together_wake_the_parent():
    job = define([{"start": 0}, {"start": 10}])[0].enqueue()
    run(*claim())
    first, second = claim()
    with elsewhere() as start:
        with transaction.atomic():
            end_owned(first, AttemptOutcome(JobStatus.COMPLETED))
            other = start(end_owned, second, AttemptOutcome(JobStatus.COMPLETED))
            wait_until(lambda: someone_is_blocked() or other.done())
        other.result()
    assert job.current().status == "QUEUED"


@pytest.mark.django_db(transaction=True)
def test_a_sweep_makes_up_for_a_process_that_dies_just_after_a_partition(monkeypatch):
    monkeypatch.setattr(fanout, "tell_parents", lambda ended: None)
    job = define([{"start": 0}, {"start": 10}], max_parallel=1)[0].enqueue()
    run(*claim())
    for done in (1, 2):
        run(*claim())
        assert claim() == []
        assert parents.sweep()
        assert job.current().progress["done"] == done
    assert StepExecution.objects.get(step_name="load").write_count == 20
    assert run(*claim()).status == "COMPLETED"


def test_a_partitioned_step_neither_awaits_nor_cancels_a_child_job_of_an_earlier_step():
    @batch_job
    def both(run, name: str):
        run.jobs("note", record.using(queue="notes"), [{"number": 99}], max_failures=1)
        run.partitions("load", tens, [{"start": 0}])

    def wait_beside_a_retried_child(name):
        job = both.enqueue(name=name)
        run(*claim())
        child = Job.objects.children_of(job.pk).get()
        operations.cancel(child.job_id)
        parents.sweep()
        run(*claim())
        return job, operations.retry(child.job_id)

    operations.pause("notes")
    job, child = wait_beside_a_retried_child("cancelled")
    assert operations.cancel(job.job_id).status == "CANCELLED"
    assert child.current().status == "RETRY_PENDING"

    job, _ = wait_beside_a_retried_child("completed")
    testing.drain()
    assert statuses(job) == ["COMPLETED"]


def script(function, **parameters):
    faults["script"] = function

    @batch_job
    def outer(run, token: Secret[str] | None = None):
        run.context["shared"] = 1
        run.parallel("both", [scripted, (tens, {"start": 0})])

    return testing.run(outer, **parameters)


def test_different_bodies_run_side_by_side_with_the_jobs_context_and_secrets(either):
    def two_steps(run, token):
        calls.append((run.partition, run.context, token.get_secret_value()))
        for name in ("one", "two"):
            run.step(name, lambda step: None)

    execution = script(two_steps, token="hunter2")
    assert calls[0] == ("both:scripted", {"shared": 1}, "hunter2")
    names = [step.name for step in execution.steps]
    assert names == ["both", "both:scripted", "both:scripted:two", "both:tens"]
    assert "hunter2" not in str([step.stored_context for step in execution.steps])


def test_a_partition_retries_by_itself_and_a_step_put_in_front_takes_no_checkpoint():
    def evolving(run, token):
        calls.append("body")
        if calls.count("body") > 1:
            run.step("new", lambda step: calls.append(step.name))

        def writer(numbers):
            write(numbers)
            if numbers == [101] and calls.count("body") == 1:
                raise OSError

        run.chunks("old", reader=[100, 101], writer=writer, chunk_size=1)

    assert script(evolving).status == "COMPLETED"
    assert "both:scripted:new" in calls
    assert written()[-3:] == [9, 100, 101]


def swallows_a_failure(run, token):
    with suppress(StepFailed):
        run.step("fails", lambda step: 1 / 0)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (swallows_a_failure, ZeroDivisionError),
        (lambda run, _: run.step("s", lambda step: run.context.update(a=1)), InvalidContext),
        (lambda run, _: run.partitions("inner", tens, []), RuntimeError),
    ],
)
def test_what_fails_a_partition(body, error):
    with pytest.raises(error):
        script(body)
    assert written() == list(range(10)), "the other partition ran to its end"


@pytest.mark.parametrize(
    ("split", "error", "message"),
    [
        ([{"start": 0}, {"start": "x"}], InvalidParameters, "start"),
        ({"a:b": {"start": 0}}, ValueError, "colon"),
        (iter(lambda: {"start": 0}, None), ValueError, "1,000"),
    ],
)
def test_a_bad_split_starts_nothing(split, error, message):
    with pytest.raises(error, match=message):
        testing.run(define(split)[0])
    assert Job.objects.count() == 1


def test_an_empty_split_completes_and_a_body_cannot_be_enqueued_or_be_local():
    assert testing.run(define([])[0]).status == "COMPLETED"
    with pytest.raises(Unsupported):
        tens.enqueue(start=0)
    with pytest.raises(TypeError, match="top of a module"):
        partition(lambda run: None)


def test_a_dry_run_goes_through_the_partitions_and_keeps_nothing():
    define()
    call_command("batch", "run", "spread", "--dry-run", stdout=(output := io.StringIO()))
    assert ["load", "COMPLETED", "30", "30"] in [
        r.split()[:4] for r in output.getvalue().split("\n")
    ]
    assert (Row.objects.count(), Job.objects.count()) == (0, 0)


def test_partitions_are_pruned_with_their_instance_and_no_sooner():
    faults[17] = OSError()
    with pytest.raises(OSError):  # noqa: PT011
        testing.run(define()[0])
    operations.prune(timedelta(seconds=-1))
    assert Job.objects.count() == 4
    operations.prune(timedelta(seconds=-1), include_unfinished=True)
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("rows", "count", "sizes"), [(10, 3, [3, 3, 4]), (2, 5, [1, 1]), (0, 2, [])]
)
def test_key_ranges_are_even_however_the_keys_are_spread(rows, count, sizes):
    Row.objects.bulk_create(Row(pk=n**3 + 1, number=n) for n in range(rows))
    ranges = partitioners.key_ranges(Row.objects.order_by("-number"), count)()
    assert [Row.objects.filter(pk__range=(r["first"], r["last"])).count() for r in ranges] == sizes


@partition
def load_file(run, file: File):
    run.chunks("load", reader=CsvReader(file), writer=ModelWriter(Row))


def test_a_partition_for_each_file(tmp_path):
    for number in (2, 1):
        (tmp_path / f"{number}.csv").write_text(f"number\n{number}\n")

    @batch_job
    def folder(run):
        run.partitions("load", load_file, partitioners.files(tmp_path.glob("*.csv")))

    testing.run(folder)
    assert list(Row.objects.order_by("pk").values_list("number", flat=True)) == [1, 2]
