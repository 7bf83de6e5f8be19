"""The verbs that list and change schedules."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from batchmeta import operations
from batchmeta.definitions import labels
from batchmeta.definitions.cron import Cron
from batchmeta.management.output import Output
from batchmeta.management.running import PARAMETERS
from batchmeta.management.verbs import (
    JSON,
    LABEL,
    LIMIT,
    argument,
    duration,
    flag,
    parse_parameters,
    verb,
)
from batchmeta.models import clock
from batchmeta.models.ticks import MOST_COUNTED
from batchmeta.reports.schedules import Schedules, ScheduleState, find
from batchmeta.reports.ticks import of_schedule
from batchmeta.reports.ticks import states as tick_states

SCHEDULE = argument("name", metavar="SCHEDULE", help="The schedule's name, or its key.")
COLUMNS = ("name", "type", "expression", "zone", "params", "next_tick", "last_tick", "last_status")
TICK_COLUMNS = (
    "scheduled_for",
    "kind",
    "count",
    "shown_status",
    "took",
    "expect_within",
    "missed",
    "late_by",
    "job_id",
    "reason",
)


@verb(argument("term", nargs="?", default="", metavar="TEXT", help="Part of a name."), LIMIT, JSON)
def schedules(output: Output, term: str, limit: int, **_: Any) -> None:
    """List schedules, starting with those that need attention."""
    found = Schedules(term)
    show(output, found.summary(limit), len(found))


@verb(SCHEDULE, flag("--missed", "Only those that did not complete in time."), LIMIT, JSON)
def ticks(output: Output, name: str, missed: bool, limit: int, **_: Any) -> None:
    """List a schedule's past ticks, newest first, with what became of each."""
    row = find(name)
    found = of_schedule(row.key, only_missed=missed)
    records = [asdict(tick) for tick in tick_states(found[:limit])]
    if output.as_json:
        output.json(records)
        return
    for record in records:
        record["scheduled_for"] = clock.spelled_in(record["scheduled_for"], row.zone)
        record["count"] = record["count"] or f"over {MOST_COUNTED:,}"
    output.listing(records, *TICK_COLUMNS, empty="No ticks.")
    if (more := found.count() - len(records)) > 0:
        output.line(f"And {more:,} more: see `batch ticks --help`.")


@verb(
    SCHEDULE,
    argument("job", metavar="NAME", help="The job's name."),
    argument("expression", metavar="EXPRESSION", help="Such as '0 3 * * *', in quotes."),
    PARAMETERS,
    argument("--zone", help="Such as Asia/Tokyo. By default, the site's."),
    argument("--expect-within", type=duration, help="Report a tick that takes longer, as 2h."),
    LABEL,
)
def schedule(
    output: Output, name: str, job: str, expect_within: timedelta | None, **given: Any
) -> None:
    """Create a schedule, or replace the one of that name."""
    params = parse_parameters(job, given["parameters"])
    cron = Cron(given["expression"], zone=given["zone"], params=params, expect_within=expect_within)
    row = operations.schedule(name, job, cron, labels=labels.parse(given["label"] or (), "="))
    output.line(f"Schedule {name} is saved. {cron.in_words}, in {cron.tzinfo}.")
    show(output, [Schedules().state(row)], 1)


@verb(SCHEDULE)
def unschedule(output: Output, name: str, **_: Any) -> None:
    """Delete a schedule."""
    operations.unschedule(name)
    output.line(f"Schedule {name} is deleted.")


@verb(SCHEDULE)
def pause_schedule(output: Output, name: str, **_: Any) -> None:
    """Enqueue no more of a schedule's ticks."""
    operations.pause_schedule(name)
    output.line(f"Schedule {name} is paused.")


@verb(SCHEDULE)
def resume_schedule(output: Output, name: str, **_: Any) -> None:
    """Resume a paused schedule from its next tick."""
    operations.resume_schedule(name)
    output.line(f"Schedule {name} is resumed.")


@verb(SCHEDULE)
def run_schedule(output: Output, name: str, **_: Any) -> None:
    """Queue a schedule's job now, in addition to its ticks."""
    job, _new = operations.run_schedule(name)
    output.line(f"Job {job.job_id} is {job.status}.")


def show(output: Output, states: list[ScheduleState], total: int) -> None:
    """Print some of `total` schedules."""
    if output.as_json:
        output.json([asdict(state) for state in states])
        return
    records = [vars(state) | _ticks(state) | {"notes": _notes(state)} for state in states]
    tenants = [state.labels.get(labels.TENANT, "") for state in states]
    records = [record | {"tenant": tenant} for record, tenant in zip(records, tenants, strict=True)]
    output.listing(records, *["tenant"] * any(tenants), *COLUMNS, "notes", empty="No schedules.")
    if total > len(states):
        output.line(f"And {total - len(states):,} more: see `batch schedules --help`.")


def _ticks(state: ScheduleState) -> dict[str, str]:
    """Return the ticks in the schedule's own zone, and the last one's status as it is shown."""
    ticks = {"next_tick": state.next_tick, "last_tick": state.last_tick}
    times = {name: clock.spelled_in(at, state.zone) if at else "" for name, at in ticks.items()}
    last = state.last_tick_detail
    return times | {"last_status": (last and last.shown_status) or ""}


def _notes(state: ScheduleState) -> list[str]:
    notes = {
        "paused": state.paused,
        "overdue": state.overdue,
        "missed": state.missed_tick,
        "last tick late": state.last_tick_detail and state.last_tick_detail.late_by,
        "cannot run": state.problem,
        "last tick left out": state.refusal,
    }
    return [note for note, applies in notes.items() if applies]
