"""Turns a schedule's tick into a job. The lock on its row lets only one worker do that."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from batchmeta.definitions import registry
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import Request
from batchmeta.exceptions import BatchError, IllegalTransition, Refusal, UnknownJob
from batchmeta.logs import logger
from batchmeta.models import Job, Schedule, Tick
from batchmeta.models.clock import aware, storable
from batchmeta.models.schedules import tick_after
from batchmeta.models.ticks import TickKind
from batchmeta.queue.enqueue import submit
from batchmeta.queue.schedules import record
from batchmeta.queue.schedules.code import Code
from batchmeta.utils import text

KEY_PREFIX = "schedule"
UNREADABLE_FOR = timedelta(hours=1)
"""When a schedule whose times cannot be read is looked at again."""


@dataclass(frozen=True)
class TickPlan:
    """What a schedule enqueues and when, as this process's code understands it."""

    cron: Cron
    request: Request
    key: str
    """Stands for the schedule in the idempotency key of each of its jobs."""


def plan_for(row: Schedule, code: Code) -> TickPlan:
    """Return a row's plan, or raise a `BatchError` that says why this process cannot run it."""
    if row.in_code:
        if not (schedule := code.get(row.key)):
            raise IllegalTransition("No running worker had this schedule in its code.")
        request = schedule.definition.using(idempotency_key=None).request(schedule.cron.params)
        if len(schedule.definition.schedules) > 1:
            request = replace(request, schedule=schedule.name)
        return TickPlan(schedule.cron, request, schedule.job_key)

    try:
        definition = registry.get(row.type).using(idempotency_key=None, labels=row.labels)
    except UnknownJob:
        raise IllegalTransition(f"There is no job named {row.type!r}.") from None
    with text.masking(row.secrets):
        try:
            request = definition.request(row.parameters)
        except Exception as error:
            # Not only InvalidParameters: a parameter's own validator can raise anything.
            reason = text.mask(str(error)) if isinstance(error, Refusal) else text.summarise(error)
            problem = f"Its parameters no longer fit {row.type}: {reason}"
            raise IllegalTransition(problem) from None
    cron = Cron.stored(row.expression, row.zone)
    return TickPlan(cron, replace(request, schedule=row.name, is_labelled=True), row.key)


def problem_of(row: Schedule, code: Code) -> str:
    """Say why this process cannot run a schedule, or return an empty text."""
    try:
        plan_for(row, code)
    except BatchError as error:
        return str(error)
    return ""


def enqueue_due(row: Schedule, plan: TickPlan, now: datetime) -> Job | None:
    """Enqueue the latest tick that has passed, and move a locked row on to the next."""
    tick = plan.cron.latest_tick(aware(row.next_tick), now)
    try:
        job, _ = _submit(plan, tick, tick.isoformat())
    except Refusal as refusal:
        leave_out(row, now, str(refusal))
        return None
    _move_on(row, tick, tick_after(plan.cron, now), job)
    return job


def leave_out(row: Schedule, now: datetime, reason: str) -> None:
    """Move a locked row on past its due ticks with no job, and store why."""
    tick, following = aware(row.next_tick), storable(now + UNREADABLE_FOR)
    if cron := row.cron():
        tick, following = cron.latest_tick(tick, now), tick_after(cron, now)
    logger.warning("The tick of %s at %s is left out: %s", row, tick, reason)
    _move_on(row, tick, following, None, reason)


def enqueue_extra(
    row: Schedule, plan: TickPlan, now: datetime, *, user: str | None, key: str | None
) -> tuple[Job, bool]:
    """Enqueue a tick at `now` beside those of a locked row. Say also whether its job is new."""
    job, is_new = _submit(plan, now, f"now:{key or now.isoformat()}", user)
    if is_new:
        _save_last(row, record.add(row, TickKind.EXTRA, now, job))
    return job, is_new


def plan_key_of(job: Job) -> str | None:
    """Return the `key` of the plan that enqueued a job, if a schedule did."""
    prefix, _, rest = (job.idempotency_key or "").partition(":")
    return rest.partition(":")[0] if job.scheduled_for and prefix == KEY_PREFIX else None


def _submit(plan: TickPlan, tick: datetime, name: str, user: str | None = None) -> tuple[Job, bool]:
    options = plan.request.options.merge({"idempotency_key": f"{KEY_PREFIX}:{plan.key}:{name}"})
    return submit(replace(plan.request, options=options, scheduled_for=tick, user=user))


def _move_on(
    row: Schedule, tick: datetime, following: datetime, job: Job | None, reason: str = ""
) -> None:
    record.drop(row, tick, "No worker got to it before a later tick was due.")
    row.next_tick, row.unserved_from = following, None
    kind = TickKind.ENQUEUED if job else TickKind.LEFT_OUT
    _save_last(row, record.add(row, kind, tick, job, reason))


def _save_last(row: Schedule, tick: Tick) -> None:
    row.last_tick, row.last_job_id, row.refusal = tick.scheduled_for, tick.root_job_id, tick.reason
    row.save()
