"""Leaves two jobs waiting for their partitions, and after an upgrade takes them to their end."""

import json

from django.core.management import call_command

from batchmeta import operations, signals
from batchmeta.models import Job
from tests.release.shop.common import latest, let_time_pass, work
from tests.release.shop.jobs import shared_out


def store():
    """With FAULT set, this dies in a partition."""

    def pause(step, **_):
        if step.name == "shares":
            operations.pause("paused")

    call_command("migrate", run_syncdb=True, verbosity=0)
    signals.before_step.connect(pause)
    shared_out.using(queue="paused").enqueue(tag="unlimited")
    work("paused")
    shared_out.enqueue(tag="limited", max_parallel=3)
    work()


def resume():
    """Print the held partitions before each step, and what became of the jobs."""
    held = []

    def note_held(**_):
        held.append(Job.objects.live().filter(gate="HELD").count())

    signals.before_step.connect(note_held)
    let_time_pass()
    work()
    failed = latest("limited")
    found = {"held": held[:3], "progress": failed.progress, "error": failed.reason}
    operations.retry(failed.job_id)
    operations.resume("paused")
    work()
    print(json.dumps(found | {"ended": [latest(tag).status for tag in ("limited", "unlimited")]}))
