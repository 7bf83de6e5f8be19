"""When a worker process is replaced, what becomes of its jobs, and how it shows that it is well."""

import os
from argparse import ArgumentTypeError
from collections import Counter
from itertools import count
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from batchmeta.management.verbs import size
from batchmeta.models import Job, Worker
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.supervisor import supervisor
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.testapp.jobs import load, visit
from tests.testapp.models import Parent
from tests.worker import jobs

pytestmark = pytest.mark.usefixtures("site")

IMPATIENT = """
import sys
from django.core.management import execute_from_command_line

if __name__ == "__main__":
    import django
    django.setup()
    from batchmeta.worker.supervisor import supervisor
    supervisor.HUNG_SECONDS = 2.5
    execute_from_command_line(sys.argv)
"""
VERSIONED = "from batchmeta import job\n@job\ndef version(): return {!r}\n"


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.once
def test_after_a_timeout_the_neighbours_finish_while_a_replacement_works(processes, points):
    Parent.objects.create()
    for point in ("neighbour", "chunk-30"):
        points.order(point, "hold")
    plain = jobs.needs_the_parent.enqueue(directory=points.directory)
    batch = load.enqueue(directory=points.directory)
    worker = processes.worker("--grace=0", processes=1)
    old = points.reached("neighbour")
    points.reached("chunk-30")

    stuck = jobs.reads_a_silent_socket.enqueue()
    assert finished(stuck).error_type == "batchmeta.exceptions.JobTimeout"
    wait_until(lambda: "takes no more jobs" in worker.output)
    assert finished(jobs.process_id.enqueue()).result != old
    points.release("neighbour"), points.release("chunk-30")
    finished(plain), finished(batch)
    assert statuses(plain) == statuses(batch) == ["COMPLETED"]
    wait_until(lambda: not Worker.objects.filter(pid=old).exists())


@pytest.mark.db("postgresql")
@pytest.mark.slow
def test_a_call_that_holds_the_gil_is_killed_only_once_its_lease_is_over(processes, tmp_path):
    protected, hung = jobs.long_call_with_a_lease.enqueue(), jobs.endless_call.enqueue()
    (script := tmp_path / "impatient.py").write_text(IMPATIENT)
    arguments = ("batch", "--skip-checks", "worker", "--threads=1")
    processes.python(script, *arguments, env={"PYTHONPATH": "."}, LEASE_SECONDS=1, MAX_RECOVERIES=0)

    assert finished(protected).status == "COMPLETED"
    assert "killed by signal 9" in finished(hung).error


@pytest.mark.once
def test_a_process_is_replaced_after_max_jobs(processes):
    queued = jobs.process_id.enqueue_many({} for _ in range(30))
    assert processes.worker("--burst", "--max-jobs=20", processes=1).finish() == 0

    assert Job.objects.count() == len(queued)
    assert sorted(Counter(job.current().result for job in queued).values()) == [10, 20]


@pytest.mark.once
def test_without_a_supervisor_max_memory_ends_the_worker_once_its_jobs_have(processes, points):
    points.order("slow", "hold")
    slow = visit.enqueue(directory=points.directory, point="slow")
    worker = processes.worker("--max-memory=400M", "--grace=0")
    points.reached("slow")
    finished(jobs.process_id.enqueue())
    assert finished(jobs.process_id.enqueue(megabytes=400)).status == "COMPLETED"
    wait_until(lambda: "(--max-memory)" in worker.output)

    later = jobs.process_id.enqueue()
    points.release("slow")
    assert worker.finish() == 0
    assert (statuses(slow), statuses(later)) == (["COMPLETED"], ["QUEUED"])


@pytest.mark.once
@pytest.mark.slow
def test_reload_runs_changed_source_and_outlives_a_syntax_error(processes, tmp_path):
    (tmp_path / "edited").mkdir()
    source, times = tmp_path / "edited" / "jobs.py", count(1)
    source.write_text(VERSIONED.format("old"))
    environment = {"PYTHONPATH": str(tmp_path), "EXTRA_APP": "edited"}
    worker = processes.worker("--reload", processes=1, env=environment)
    assert finished(Job.objects.create(type="version", payload={})).result == "old"

    def edit():
        # Again and again, since the watcher may not have had its first look yet.
        os.utime(source, (0, next(times)))
        return "SyntaxError" in worker.output

    source.write_text("def")
    wait_until(edit)
    source.write_text(VERSIONED.format("newer"))
    assert finished(Job.objects.create(type="version", payload={})).result == "newer"


@pytest.mark.once
@pytest.mark.parametrize("supervised", [0, 1])
def test_the_health_file_is_touched_while_every_thread_is_busy(
    processes, points, tmp_path, supervised
):
    points.order("slow", "hold")
    visit.enqueue(directory=points.directory, point="slow")
    health = tmp_path / "health"
    processes.worker("--threads=1", f"--health-file={health}", processes=supervised)
    points.reached("slow")
    wait_until(health.exists)
    health.unlink()
    wait_until(health.exists)


@pytest.mark.once
@pytest.mark.parametrize(
    ("passes", "pulse", "is_well"), [(1, 1, True), (0, 1, False), (0, 0, True)]
)
def test_a_main_loop_that_stands_still_is_unwell_unless_a_job_holds_the_gil(
    monkeypatch, tmp_path, passes, pulse, is_well
):
    monkeypatch.setattr(supervisor._spawn.Process, "start", lambda process: None)
    options = WorkerOptions(health_file=tmp_path / "health")
    watching, child = supervisor.Supervisor(options), supervisor.SupervisedProcess(options)
    watching._children.append(child)
    watching._report_health()
    child.state.passes = child.state.ticks = 1
    assert not child.is_stalled()
    assert not options.health_file.exists()

    child.state.passes += passes
    child.state.ticks += pulse
    later = supervisor.time.monotonic() + 2 * supervisor.STALLED_SECONDS
    monkeypatch.setattr(supervisor, "time", SimpleNamespace(monotonic=lambda: later))
    watching._report_health()
    assert options.health_file.exists() == is_well


@pytest.mark.once
@pytest.mark.django_db
def test_bad_options_are_refused(tmp_path):
    assert [size(text) for text in ("512M", "1.5g", "2 GB", "3Mi")] == [
        2**29,
        3 << 29,
        2**31,
        3 << 20,
    ]
    for text in ("512", "0M", "-1G", "lots"):
        with pytest.raises(ArgumentTypeError, match="such as 512M"):
            size(text)
    with pytest.raises(CommandError, match="needs a supervised process"):
        call_command("batch", "worker", "--reload", "--processes=0")
    for path in (tmp_path, tmp_path / "missing" / "health"):
        with pytest.raises(CommandError, match="not a file that can be written"):
            call_command("batch", "worker", f"--health-file={path}")
