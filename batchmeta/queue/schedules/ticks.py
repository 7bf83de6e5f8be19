"""Turns a schedule's tick into a job. The lock on its row lets only one worker do that."""

from dataclasses import dataclass, replace
from datetime import datetime

from batchmeta.definitions import registry
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import Request
from batchmeta.exceptions import BatchError, IllegalTransition, Refusal, UnknownJob
from batchmeta.logs import logger
from batchmeta.models import Job, Schedule
from batchmeta.models.clock import aware, storable
from batchmeta.models.schedules import REFUSAL_LENGTH, tick_after
from batchmeta.queue.enqueue import submit
from batchmeta.queue.schedules import deadlines
from batchmeta.queue.schedules.code import Code
from batchmeta.utils import text


@dataclass(frozen=True)
class Plan:
    """What a schedule enqueues and when, as this process's code understands it."""

    cron: Cron
    request: Request
    key: str
    """Starts the idempotency key of each of its jobs."""


def plan_for(row: Schedule, code: Code) -> Plan:
    """Return a row's plan, or raise a `BatchError` that says why this process cannot run it."""
    if row.in_code:
        if not (schedule := code.get(row.key)):
            raise IllegalTransition("No running worker had this schedule in its code.")
        request = schedule.definition.using(idempotency_key=None).request(schedule.cron.params)
        if len(schedule.definition.schedules) > 1:
            request = replace(request, schedule=schedule.name)
        return Plan(schedule.cron, request, f"schedule:{schedule.job_key}")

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
    return Plan(cron, replace(request, schedule=row.name, is_labelled=True), f"schedule:{row.key}")


def problem_of(row: Schedule, code: Code) -> str:
    """Say why this process cannot run a schedule, or return an empty text."""
    try:
        plan_for(row, code)
    except BatchError as error:
        return str(error)
    return ""


def enqueue_due(row: Schedule, plan: Plan, now: datetime) -> Job | None:
    """Enqueue the latest tick that has passed, and move a locked row on to the next."""
    tick = plan.cron.latest_tick(aware(row.next_tick), now)
    try:
        job, _ = _submit(plan, tick, tick.isoformat())
    except Refusal as refusal:
        leave_out(row, tick, tick_after(plan.cron, now), str(refusal))
        return None
    deadlines.expect(row, tick, job)
    _move_on(row, tick, tick_after(plan.cron, now), job)
    return job


def leave_out(row: Schedule, tick: datetime, following: datetime, reason: str) -> None:
    """Move a locked row on to the `following` tick with no job, and store why."""
    logger.warning("The tick of %s at %s is left out: %s", row, tick, reason)
    if not row.abandoned:
        deadlines.expect(row, tick, None)
    _move_on(row, tick, following, None, reason)


def enqueue_extra(
    row: Schedule, plan: Plan, now: datetime, *, user: str | None, key: str | None
) -> tuple[Job, bool]:
    """Enqueue a tick at `now` beside those of a locked row. Say also whether its job is new."""
    job, is_new = _submit(plan, now, f"now:{key or now.isoformat()}", user)
    if is_new:
        _record(row, now, job)
    return job, is_new


def _submit(plan: Plan, tick: datetime, name: str, user: str | None = None) -> tuple[Job, bool]:
    options = plan.request.options.merge({"idempotency_key": f"{plan.key}:{name}"})
    return submit(replace(plan.request, options=options, scheduled_for=tick, user=user))


def _move_on(
    row: Schedule, tick: datetime, following: datetime, job: Job | None, refusal: str = ""
) -> None:
    row.next_tick, row.unserved_from = storable(following), None
    _record(row, tick, job, refusal)


def _record(row: Schedule, tick: datetime, job: Job | None, refusal: str = "") -> None:
    if row.missed_tick and row.last_job_id and deadlines.has_completed(row.last_job_id):
        row.missed_tick = None
    row.last_tick, row.last_job_id = storable(tick), job.root_job_id if job else None
    row.refusal = text.clean(refusal, REFUSAL_LENGTH)
    row.save()
