"""Waits in real processes."""

import signal

import pytest

from batchmeta import operations
from batchmeta.models import Job, Wait
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.waits.jobs import reminded

pytestmark = pytest.mark.slow
SITE = {"DJANGO_SETTINGS_MODULE": "tests.worker.site", "EXTRA_APP": "tests.waits"}


def awaits_approval():
    return wait_until(Wait.objects.active().filter(name="approval", check_at=None).exists)


def test_a_worker_wakes_a_job_by_time_and_by_message(processes):
    queued = reminded.enqueue(seconds=0.2)
    processes.worker("--threads=1", env=SITE)
    awaits_approval()
    operations.send(queued.job_id, "approval", "yes")
    assert (finished(queued).result, statuses(queued)) == ("yes", ["COMPLETED"])


def test_a_burst_worker_leaves_a_job_waiting_and_the_next_finishes_it(processes):
    queued, sleeping = reminded.enqueue(seconds=0), reminded.enqueue(seconds=3600)
    assert processes.worker("--burst", env=SITE).finish() == 0
    assert statuses(queued) == ["WAITING"]
    operations.send(queued.job_id, "approval", "yes")
    assert processes.worker("--burst", env=SITE).finish() == 0
    assert statuses(queued) + statuses(sleeping) == ["COMPLETED", "WAITING"]


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL], ids=["stopped", "killed"])
def test_batch_run_waits_with_no_worker_and_resumes(processes, end):
    command = ("run", "reminded", "seconds=0.1")
    first = processes.batch(*command, env=SITE)
    wait_until(lambda: "waits for the message 'approval'" in first.output)
    first.send_signal(end)
    assert first.finish() != 0

    second = processes.batch(*command, env=SITE)
    wait_until(lambda: "waits for the message 'approval'" in second.output)
    job_id = Job.objects.live().get().job_id
    assert f"Job {job_id}: It waits" in second.output
    operations.send(job_id, "approval")
    assert (second.finish(), Wait.objects.count()) == (0, 3)
