"""For your tests. These work inside an ordinary `TestCase`, in its thread and its transaction."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from django.test import TestCase

from batchmeta import conf, exceptions, signals
from batchmeta.conf import require_queue
from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.statuses import UNCLAIMED, JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.engine.step import Step
from batchmeta.jobs import webhooks
from batchmeta.lifecycle.upkeep import Upkeep
from batchmeta.models import Job, Wait, clock
from batchmeta.queue import alarms, claims, lineages
from batchmeta.queue.hooks import WEBHOOK
from batchmeta.queue.limits import rates
from batchmeta.queue.poll import Poll, poll
from batchmeta.repository.records import Execution
from batchmeta.utils import text
from batchmeta.worker import inline, runners
from batchmeta.worker.leases import new_worker_id
from batchmeta.worker.scheduler import Scheduler

__all__ = ["crash_after", "drain", "expire", "run", "sent_webhooks", "tick"]


class SentWebhook(NamedTuple):
    """The name of an endpoint in WEBHOOKS, and the body for it."""

    endpoint: str
    event: dict[str, Any]


def run(definition: BatchDefinition, /, **parameters: Any) -> Execution:
    """Run or resume a batch job, and return its execution. If it fails, raise its own error.

    A sleep takes no time. A wait for a message that has not been sent is an error.
    """
    request = definition.request(parameters)
    execution, error = inline.drive(request, Controls(waits_in_real_time=False), _run_job)
    if execution.status == "FAILED":
        _raise_own(error)
    if execution.is_running:
        raise AssertionError(
            f"{definition.name} waits for a message. Enqueue it instead, and call drain() "
            "before and after operations.send()."
        )
    return execution


def drain(
    *,
    queues: Collection[str] = (),
    include_delayed: bool = False,
    raise_errors: bool = True,
    limit: int = 1000,
    keep_rates: bool = False,
    send_webhooks: bool = False,
) -> list[Job]:
    """Run jobs until none is left, and return the attempts as they ended.

    Retries do not wait. Nor do rates, unless `keep_rates` leaves the jobs that a rate holds back.
    A job that fails for good raises its own error. A child job's error is raised only if it fails
    its parent. A job that waits for a message is left waiting, and so is one that sleeps, unless
    `include_delayed`. No webhook leaves the process, unless `send_webhooks`.
    """
    require_queue()
    waiting = Job.objects.filter(status__in=UNCLAIMED, not_before__gt=clock.due_by())
    hurried = waiting if include_delayed else waiting.filter(status=JobStatus.RETRY_PENDING)
    claimer = claims.Claimer(new_worker_id(), registry.runnable())
    ended: list[Job] = []
    child_error, waits = None, 0
    while True:
        hurried.update(not_before=clock.due_by())
        if include_delayed:
            alarms.hurry(Wait.objects.filter(name=""))
        found = _after_upkeep(queues)
        if found.waiting_gates and not keep_rates:
            rates.review_all(forget_starts=True)
            found = _after_upkeep(queues)
        if not (jobs := claimer.claim(found.ready_queues, 1, found.fair_queues)):
            return ended
        runner = _run_job(jobs[0], Controls(waits_in_real_time=False), send_webhooks)
        if (job := Job.objects.get(pk=runner.job.pk)).status != JobStatus.WAITING:
            ended.append(job)
        elif Wait.objects.filter(waiter=job.pk).exists() and (waits := waits + 1) > limit:
            raise AssertionError(f"The queue is not empty after {limit} sleeps and waits.")
        if raise_errors and job.status == JobStatus.FAILED and job.finished:
            error = inline.root_cause(runner.error, child_error)
            if job.is_child:
                child_error = error
            else:
                _raise_own(error)
        if len(ended) > limit:
            raise AssertionError(f"The queue is not empty after {limit} attempts.")


def sent_webhooks() -> list[SentWebhook]:
    """Return the webhooks that `drain` has sent or would have sent, oldest first."""
    # Read from the queue, so that the list is emptied with the test's database.
    delivered = Job.objects.filter(type=WEBHOOK, status=JobStatus.COMPLETED).order_by("pk")
    return [
        SentWebhook(payload["endpoint"], webhooks.event(lineages.find(payload["job_id"])))
        for payload in delivered.values_list("payload", flat=True)
    ]


def expire(job: Job) -> None:
    """Have the time of a job's present sleep or wait run out. Then call `drain`."""
    latest = job.current()
    if not alarms.hurry(Wait.objects.filter(waiter=latest.pk)):
        raise AssertionError(
            f"{latest} is {latest.status}, and has no sleep or timeout that could run out. "
            "Call drain() first."
        )


def tick(at: datetime | timedelta) -> list[Job]:
    """Do for all schedules what a worker would at a later time, and return the jobs it enqueues.

    That time may be given as a delay from now. `schedule_missed` is sent where it is due by then.
    """
    require_queue()
    now = clock.aware(clock.now())
    then = now + at if isinstance(at, timedelta) else clock.aware(at)
    scheduler = Scheduler()
    scheduler.declare(now)
    results: list[object] = []
    while any(
        done := [t() for t in chain(scheduler.due_ticks(then), scheduler.due_deadlines(then))]
    ):
        results += done
    return [result for result in results if isinstance(result, Job)]


@contextmanager
def crash_after(chunk: int, *, step: str | None = None) -> Iterator[None]:
    """Within the block, a job dies once, just after its `chunk`th chunk has committed.

    It is recovered as a dead worker's would be. `step` counts only that step's chunks.
    """
    if chunk < 1:
        raise ValueError("Chunks are counted from 1.")
    left, wanted = chunk, step

    def count(step: Step, **kwargs: Any) -> None:
        nonlocal left
        if wanted in (None, step.name):
            left -= 1
            if left == 0:
                raise exceptions.OwnershipLost

    signals.after_chunk.connect(count)
    try:
        yield
    finally:
        signals.after_chunk.disconnect(count)
    if left > 0:
        raise AssertionError(f"Nothing crashed: only {chunk - left} chunks were committed.")


def _after_upkeep(queues: Collection[str]) -> Poll:
    """Do a worker's upkeep, without recovery, until it changes nothing. Return the last poll."""
    tasks = Upkeep(recoverable=list, all_waiting_lists=True)
    while tasks.upkeep(found := poll(queues), idle=True):
        pass
    return found


def _run_job(job: Job, controls: Controls, send_webhooks: bool = False) -> runners.Runner:
    # Inside a test's transaction nothing commits, so do what a commit would.
    committing = TestCase.captureOnCommitCallbacks(using=conf.get().DATABASE, execute=True)
    with text.masking(job.secrets), webhooks.sending(send_webhooks), committing:
        return runners.run(job, controls=controls, nested=True)


def _raise_own(error: BaseException | None) -> None:
    if error and not isinstance(error, exceptions.LeaseLost | exceptions.OwnershipLost):
        raise exceptions.StepFailed.unwrap(error)
