"""The operations on a schedule. Each takes its name, and joins the caller's transaction."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, count
from typing import Any, TypeVar

from django.db.models import QuerySet

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions import registry, tenants
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.labels import TENANT, UNTRUSTED, untrusted_among, with_untrusted
from batchmeta.definitions.middleware import launcher_label
from batchmeta.exceptions import BatchError, IllegalTransition, InvalidParameters, UnknownJob
from batchmeta.imports.file_access import FileAccess, names_file
from batchmeta.models import Job, Schedule, clock
from batchmeta.models.schedules import NAME_LENGTH, NEVER, digest, tick_after
from batchmeta.operations.launching import request
from batchmeta.queue.labels import labels_for_schedule
from batchmeta.queue.schedules import code, deadlines, record, ticks
from batchmeta.reports.schedules import find, no_such_schedule

T = TypeVar("T")
Labels = Mapping[str, str]

NAME = re.compile(rf"\w[\w.:@+-]{{0,{NAME_LENGTH - 1}}}")
RUN_KEY_LENGTH = 200
TAKEN = {"name": "There is a schedule of this name already"}


def schedule(
    name: str,
    job: str | Definition,
    cron: Cron,
    *,
    expect_within: timedelta | None = None,
    labels: Labels | None = None,
) -> Schedule:
    """Create the schedule of this name, or replace it. A paused one stays paused.

    Its jobs get `labels`, and those that middleware adds now. Each tenant has its own names.
    """
    if not isinstance(cron, Cron):
        raise InvalidParameters({"cron": f"It must be a Cron(...), not {type(cron).__name__}"})
    if expect_within is not None:
        cron = replace(cron, expect_within=expect_within)
    columns = _columns(name, job, cron)
    columns |= _labelled(columns["type"], cron, labels)
    tenant = columns["tenant"]
    return _transact(lambda now: _store(_lock_or_create(name, tenant), columns, cron, now))


def add_schedule(name: str, job: str, cron: Cron, labels: Labels | None = None) -> Schedule:
    """Do `schedule`, but refuse a name that is taken."""
    columns = _columns(name, job, cron) | _labelled(job, cron, labels)

    def add(now: datetime) -> Schedule:
        if (row := _lock_or_create(name, columns["tenant"])).type:
            raise InvalidParameters(TAKEN)
        return _store(row, columns, cron, now)

    return _transact(add)


def change_schedule(
    name: str, job: str, cron: Cron, labels: Labels | None = None, *, version: str | None = None
) -> Schedule:
    """Do `schedule` for one that exists. Unless other `labels` are given, it keeps its own.

    An edit that was made from an earlier `version` is refused, since it would undo another.
    """
    tenant = tenants.confined_to()

    def change(row: Schedule, now: datetime) -> Schedule:
        check_editable(row)
        check_version(row, version)
        columns = _columns(row.name, job, cron)
        if labels is not None and labels != row.labels:
            with tenants.confined(tenant):
                columns |= _labelled(job, cron, labels)
            if _named(row.name, columns["tenant"]).exclude(pk=row.pk).exists():
                raise InvalidParameters(TAKEN)
        return _store(row, columns, cron, now)

    return _change(name, change)


def unschedule(name: str) -> None:
    """Delete a schedule. The jobs that it has enqueued stay."""

    def delete(row: Schedule, now: datetime) -> None:
        check_editable(row)
        record.delete_schedule(row)

    _change(name, delete)


def pause_schedule(name: str) -> None:
    """Enqueue no more of a schedule's ticks, and report none as missed."""

    def pause(row: Schedule, now: datetime) -> None:
        record.drop(row, now, "It was still due when the schedule was paused.")
        deadlines.withdraw(row, now)
        row.paused_at = row.paused_at or clock.storable(now)
        row.next_tick, row.unserved_from = clock.storable(NEVER), None
        row.save()

    _change_every_version(name, pause)


def resume_schedule(name: str) -> None:
    """Let a paused schedule go on with its next tick. The ticks that it missed are not run."""

    def resume(row: Schedule, now: datetime) -> None:
        if row.paused_at:
            following = tick_after(Cron.stored(row.expression, row.zone), now)
            row.paused_at, row.next_tick = None, following
            row.save()

    _change_every_version(name, resume)


def run_schedule(
    name: str, *, user: Any = None, idempotency_key: str | None = None
) -> tuple[Job, bool]:
    """Enqueue a schedule's job as an extra tick, now. Return the job, and whether it is new.

    It works while the schedule is paused. A repeated `idempotency_key` returns the first job.
    """
    if len(idempotency_key or "") > RUN_KEY_LENGTH:
        raise InvalidParameters({"idempotency_key": f"It has over {RUN_KEY_LENGTH} characters"})

    def run(row: Schedule, now: datetime) -> tuple[Job, bool]:
        plan = ticks.plan_for(row, code.registered() if row.in_code else {})
        launcher = launcher_label(user, row.tenant)
        return ticks.enqueue_extra(row, plan, now, user=launcher, key=idempotency_key)

    return _change(name, run)


def check_name(name: str) -> None:
    """Refuse what cannot be the name of a schedule that is made at run time."""
    if not (isinstance(name, str) and NAME.fullmatch(name)):
        problem = f"Use up to {NAME_LENGTH} letters, digits and _.:@+-"
        raise InvalidParameters({"name": f"{problem}, and start with a letter or a digit"})
    if name.lower().startswith(code.PREFIX):
        problem = f"Names that start with {code.PREFIX} are for schedules in code"
        raise InvalidParameters({"name": f"{problem}, which only a deploy can change"})


def check_editable(row: Schedule) -> None:
    """Refuse to change or delete a schedule that the code defines."""
    if row.in_code:
        raise IllegalTransition(f"{row} is defined in code. It can be paused, but not edited.")


def check_version(row: Schedule, version: str | None) -> None:
    """Refuse an edit that was made from another version of a schedule."""
    if version and version != row.version:
        raise IllegalTransition(
            f"Somebody else has changed {row} in the meantime, so nothing was saved. "
            "Open it again, and repeat your change."
        )


def reusable_parameters(row: Schedule, job: str) -> dict[str, Any]:
    """Return the stored parameters that an edit may keep without their being given again.

    Another job could reveal a secret or a file, so it gets none, unless it replaces a job that is
    gone.
    """
    if job == row.type or row.type not in registry.definitions:
        return dict(row.parameters)
    signature = registry.get(job).signature
    shown = ((name, value) for name, value in row.parameters.items() if name not in row.secrets)
    return {name: value for name, value in shown if not names_file(signature, name, value)}


def labels_after_edit(
    row: Schedule | None, job: str, params: Mapping[str, Any], chosen: Labels, access: FileAccess
) -> dict[str, str]:
    """Return a user's chosen labels, with one that lists the untrusted parameters after the edit.

    Whoever changes a parameter decides whether it is trusted. Nobody can edit that label itself.
    """
    before = row.parameters if row and registry.current_name(row.type) == job else {}
    kept = {name for name in params if name in before and params[name] == before[name]}
    untrusted = untrusted_among(row.labels if row else {}, kept)
    untrusted.update(access.untrusted(registry.get(job), params.keys() - kept))
    return with_untrusted({k: v for k, v in chosen.items() if k != UNTRUSTED}, untrusted)


def _transact(work: Callable[[datetime], T]) -> T:
    conf.require_queue()
    with tenants.unconfined():
        return dialect().transact(lambda: work(clock.aware(clock.now())))


def _change(name: str, work: Callable[[Schedule, datetime], T]) -> T:
    """Find a schedule among those that the caller may see, and call `work` with its locked row."""
    found = find(name)
    return _transact(lambda now: work(_lock(found, now), now))


def _change_every_version(name: str, work: Callable[[Schedule, datetime], None]) -> None:
    """Do `_change`, also for the rows that old workers or a rolled-back deploy would use."""

    def change(row: Schedule, now: datetime) -> None:
        work(row, now)
        if row.in_code:
            others = Schedule.objects.filter(in_code=True, name=row.name).exclude(key=row.key)
            for other in others.select_for_update():
                work(other, now)

    _change(name, change)


def _lock(found: Schedule, now: datetime) -> Schedule:
    if in_code := code.named(found.name):
        return code.lock(in_code, now)
    if row := Schedule.objects.select_for_update().filter(pk=found.pk, tenant=found.tenant).first():
        return row
    raise no_such_schedule(found.name)


def _lock_or_create(name: str, tenant: str) -> Schedule:
    """Lock a schedule's row. One that is new has no `type` yet."""
    blank = {"name": name, "tenant": tenant, "in_code": False, "next_tick": clock.storable(NEVER)}
    # The key follows from the name, so two callers make one row. A row keeps its key when it is
    # given to another tenant, so that key may be taken.
    fresh = (digest("name", name, tenant, number) for number in count())
    for key in chain(_named(name, tenant).values_list("key", flat=True), fresh):
        row, _ = Schedule.objects.select_for_update().get_or_create(blank, key=key)
        if row.tenant == tenant:
            return row
    raise AssertionError("unreachable")


def _named(name: str, tenant: str) -> QuerySet[Schedule]:
    return Schedule.objects.filter(name=name, tenant=tenant, in_code=False)


def _columns(name: str, job: str | Definition, cron: Cron) -> dict[str, Any]:
    check_name(name)
    if isinstance(job, Definition) and job is registry.definitions.get(job.name):
        job = job.name
    if not isinstance(job, str):
        raise UnknownJob("A schedule takes a job or its name, and no copy made with using().")
    validated = request(job, cron.params)
    arguments = validated.arguments
    # Only what was given, so that the other parameters follow their defaults in the code.
    return {
        "type": validated.definition.name,
        "expression": " ".join(cron.expression.split()),
        "zone": str(cron.tzinfo),
        "params": {key: arguments.payload[key] for key in cron.params},
        "secrets": {key: value for key, value in arguments.secrets.items() if key in cron.params},
        "expect_within": cron.expect_within,
    }


def _labelled(job: str, cron: Cron, given: Labels | None) -> dict[str, Any]:
    defaults = registry.get(job).options.labels
    labels = labels_for_schedule(request(job, cron.params, {"labels": given or {}}))
    own = {n: value for n, value in labels.items() if n == TENANT or defaults.get(n) != value}
    return {"labels": own, "tenant": own.get(TENANT, "")}


def _store(row: Schedule, columns: dict[str, Any], cron: Cron, now: datetime) -> Schedule:
    if any(getattr(row, name) != value for name, value in columns.items()):
        _finish_due_tick(row, now)
    if not row.paused_at and clock.aware(row.next_tick) > now:
        row.next_tick = tick_after(cron, now)
    if row.expect_within and not cron.expect_within:
        deadlines.withdraw(row, now)
    for name, value in columns.items():
        setattr(row, name, value)
    row.unserved_from = None
    row.save()
    return row


def _finish_due_tick(row: Schedule, now: datetime) -> None:
    """Enqueue a due tick before an edit, since it belongs to the schedule as that was."""
    if clock.aware(row.next_tick) > now:
        return
    try:
        plan = ticks.plan_for(row, {})
    except BatchError as problem:
        ticks.leave_out(row, now, str(problem))
    else:
        ticks.enqueue_due(row, plan, now)
