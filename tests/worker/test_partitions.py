import signal
from pathlib import Path

import pytest

from batchmeta import testing
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import JobExecution, StepExecution
from batchmeta.repository import rows
from batchmeta.repository.orm import OrmRepository
from tests.support.queue import claim, finished, run, statuses
from tests.testapp import jobs
from tests.testapp.models import Row


def numbers(tag):
    return sorted(Row.objects.filter(tag=tag).values_list("number", flat=True))


@pytest.mark.once
@pytest.mark.slow
def test_one_thread_finishes_a_hundred_partitions(processes, points):
    job = jobs.load_parts.enqueue(directory=points.directory, parts=100, rows=1)
    assert processes.worker("--burst", "--threads=1").finish() == 0

    assert statuses(job) == ["COMPLETED"]
    assert (numbers("part"), numbers("after")) == (list(range(100)), [100])


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.parametrize(
    ("point", "fault"), [("chunk-30", "SIGKILL"), ("chunk-30", "SIGSTOP"), ("before-20", "SIGSTOP")]
)
def test_another_worker_finishes_a_partition(processes, points, point, fault):
    points.order(point, fault)
    job = jobs.load_parts.enqueue(directory=points.directory, parts=3)
    first = processes.worker("--burst", "--threads=1", LEASE_SECONDS=1)
    points.reached(point)
    processes.worker()

    assert finished(job).status == "COMPLETED"
    first.signal_group(signal.SIGCONT)
    first.finish()
    assert (numbers("part"), numbers("after")) == (list(range(60)), [60])
    assert JobExecution.objects.count() == 1


@pytest.mark.db("postgresql", "mysql")
def test_a_superseded_partition_leaves_its_successors_file_alone(processes, points):
    points.order("opening", "hold")
    points.order("chunk-20", "hold")
    job = jobs.export_parts.enqueue(directory=points.directory)
    frozen = processes.worker("--threads=1", LEASE_SECONDS=1)
    points.reached("opening")
    frozen.send_signal(signal.SIGSTOP)
    processes.worker()
    points.reached("chunk-20")
    points.release("opening")
    frozen.send_signal(signal.SIGCONT)
    points.reached(f"opened-{frozen.pid}")
    points.release("chunk-20")

    assert finished(job).status == "COMPLETED"
    assert Path(points.directory, "out.csv").read_text().split() == ["n", *map(str, range(30))]


@pytest.mark.once
@pytest.mark.django_db
def test_each_attempt_loads_its_history_once(points, monkeypatch):
    loaded, history_for = [], OrmRepository.history_for

    def counting(repository, execution_id, partition):
        loaded.append(partition)
        return history_for(repository, execution_id, partition)

    monkeypatch.setattr(OrmRepository, "history_for", counting)
    jobs.load_parts.enqueue(directory=points.directory, parts=2)
    testing.drain()
    # A new instance has no history to load.
    assert loaded == ["load:0", "load:1", None]


@pytest.mark.django_db
def test_a_woken_parent_that_is_recovered_while_it_reads_history_commits_nothing(
    points, monkeypatch
):
    jobs.load_parts.enqueue(directory=points.directory, parts=1)
    run(*claim()), run(*claim())
    [parent], read_steps = claim(), rows.steps

    def recovered_first(*arguments):
        monkeypatch.setattr(rows, "steps", read_steps)
        end_owned(parent, AttemptOutcome.lost("It froze."))
        return read_steps(*arguments)

    monkeypatch.setattr(rows, "steps", recovered_first)
    run(parent)
    assert StepExecution.objects.get(step_name="load").status == "FAILED"
