"""Launches a job that takes a file, as `imports.plans` has decided and the user has chosen."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from batchmeta.databases import dialect
from batchmeta.definitions import labels
from batchmeta.definitions.definition import PreviewDefinition, Request
from batchmeta.definitions.tenants import unconfined
from batchmeta.exceptions import (
    BatchError,
    IllegalTransition,
    JobAbandoned,
    JobAlreadyComplete,
    JobAlreadyRunning,
)
from batchmeta.imports import previews
from batchmeta.imports.earlier import Upload
from batchmeta.imports.plans import Case, Choice, Plan, plan_for
from batchmeta.models import Job
from batchmeta.operations import executions, jobs, permissions
from batchmeta.queue import hooks
from batchmeta.queue.enqueue import submit
from batchmeta.tables.table import file_in


def plan(request: Request, user: Any) -> Plan:
    """Return the plan for a user who launches from the catalogue or the API."""
    return plan_for(
        request,
        may_see=partial(permissions.may_follow, user),
        may_continue=partial(permissions.may_continue, user),
    )


def start(request: Request, plan: Plan, choice: Choice | None = None) -> tuple[Job, bool]:
    """Launch a job or its preview with one of the plan's choices. Return what `enqueue` does."""
    if plan.case is not Case.NEW and choice not in plan.choices:
        raise IllegalTransition("That cannot be done with this file now.")
    loads_all = plan.case is not Case.NEW and choice is Choice.ALL_ROWS
    request = replace(request, follows=[] if loads_all else plan.follows or None)
    if isinstance(request.definition, PreviewDefinition):
        return submit(request)
    if plan.case is Case.NEW and not plan.closes:
        return submit(request, plan.run_id)
    if plan.case is Case.UNDER_WAY:
        return dialect().transact(partial(_replace, request, plan))
    if choice is Choice.RESUME and plan.earlier:
        values, identifying = request.arguments.values, plan.earlier.definition.identifying
        changed = {k: v for k, v in values.items() if file_in(v) or k not in identifying}
        resume = partial(_resume, request, plan.earlier.history[0].id, changed)
        return dialect().transact(resume), True

    def take_over() -> tuple[Job, bool]:
        for execution_id in () if loads_all and not plan.is_emptied else plan.closes:
            executions.abandon(execution_id)
        return submit(request, plan.run_id)

    return dialect().transact(take_over)


def start_unattended(request: Request, plan: Plan, choice: Choice | None) -> tuple[Job, bool]:
    """Do `start` for a program, which is not asked. Without a choice, no row is left out.

    So another file is queued whole, unless it is a corrected copy whose rows would double. The
    same file goes on only with an unfinished import.
    """
    if plan.case is Case.NEW or choice in plan.choices:
        return start(request, plan, choice)
    if choice is None and isinstance(request.definition, PreviewDefinition):
        return submit(request, plan.run_id)
    if choice is None and not plan.is_same_file:
        if _is_correction(request):
            raise _refusal(plan)
        return submit(request, plan.run_id)
    if choice is None and plan.earlier and plan.earlier.is_unfinished:
        return start(request, plan, plan.safe)
    raise _refusal(plan)


def refuse_correction(request: Request, user: Any) -> None:
    """Refuse a corrected copy as `start_unattended` does, for a launch that takes no choice."""
    if not isinstance(request.definition, PreviewDefinition) and _is_correction(request):
        found = plan(request, user)
        if found.case is not Case.NEW and not found.is_same_file:
            raise _refusal(found)


def confirm(job_id: UUID | str, user: Any = None) -> tuple[Job, bool]:
    """Launch the job that a completed preview tried. Return it, and whether it is new.

    However often a preview is confirmed, it launches one job. A refusal has the `user`'s choices.
    """
    if isinstance(request := previews.to_confirm(job_id), Job):
        return request, False
    now = plan_for(
        request,
        may_see=lambda job: False,
        may_continue=lambda job: user is not None and permissions.may_continue(user, job),
    )
    return start_unattended(request, now, as_previewed(request.follows))


def as_previewed(follows: list[int] | None) -> Choice | None:
    """Return the choice that a preview was launched with, given its `Job.follows`."""
    if follows is None:
        return None
    return Choice.NEW_ROWS if follows else Choice.ALL_ROWS


def _is_correction(request: Request) -> bool:
    upload = Upload.of(request)
    return bool(upload and upload.corrected())


def _resume(request: Request, execution_id: int, files: dict[str, Any]) -> Job:
    untrusted = labels.untrusted_among(request.options.labels, files)
    job = executions.restart_with(execution_id, files, untrusted)
    with unconfined():
        hooks.add_to(job, hooks.hooks_for(request.options, job.root_job_id))
    return job


def _replace(request: Request, plan: Plan) -> tuple[Job, bool]:
    waiting = plan.earlier and plan.earlier.job
    assert waiting
    jobs.cancel(waiting.job_id)
    then = plan_for(request, may_see=lambda job: False, may_continue=lambda job: False)
    if then.case is not Case.NEW and then.safe is not Choice.NEW_ROWS:
        raise _refusal(then)  # A worker has taken it meanwhile. The rollback takes the cancel back.
    return start(request, then, then.safe)


def _refusal(plan: Plan) -> BatchError:
    kind: type[BatchError] = JobAlreadyComplete
    problem = "This file, or some of its rows, has been imported before."
    if plan.case is Case.UNDER_WAY:
        kind, problem = JobAlreadyRunning, "Another import of these rows is under way."
    elif plan.case is Case.UNFINISHED:
        kind, problem = IllegalTransition, "An import of another file is unfinished."
    elif plan.earlier and not plan.earlier.is_complete:
        kind = IllegalTransition if plan.earlier.is_unfinished else JobAbandoned
    refusal = kind(problem if plan.choices else f"{problem} Wait for its end.")
    refusal.plan = plan
    refusal.execution_id = plan.earlier and plan.earlier.execution and plan.earlier.execution.id  # type: ignore[assignment]
    return refusal
