"""How the admin's pages and lists print values. Whatever is stored is escaped."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from django import template
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from batchmeta.definitions import relays
from batchmeta.definitions.results import UnstoredResult
from batchmeta.exceptions import InvalidContext
from batchmeta.models import Wait, clock
from batchmeta.reports import activity, statuses, waits
from batchmeta.reports.children import ChildCounts
from batchmeta.reports.downloads import uploads_among
from batchmeta.repository.records import BaseRecord
from batchmeta.results.counters import Counters
from batchmeta.utils.text import plainly, with_short_file_names

register = template.Library()
register.filter("start", activity.start)
register.filter("status", statuses.of)
register.filter("has_timed_out", waits.has_timed_out)
register.filter("headline", plainly)
register.filter("short_names", with_short_file_names)

NOTHING = "\N{EN DASH}"
MOST_PRINTED = 20_000
COUNTER_COLUMNS = ("record", "write", "filter", "skip", "commit", "rollback")
LABELS = {
    "QUEUED": gettext_lazy("Queued"),
    "RETRY_PENDING": gettext_lazy("Retry pending"),
    "WAITING": gettext_lazy("Waiting"),
    "RUNNING": gettext_lazy("Running"),
    "CANCEL_REQUESTED": gettext_lazy("Cancel requested"),
    "COMPLETED": gettext_lazy("Completed"),
    "FAILED": gettext_lazy("Failed"),
    "INTERRUPTED": gettext_lazy("Interrupted"),
    "CANCELLED": gettext_lazy("Cancelled"),
    "STARTING": gettext_lazy("Starting"),
    "STARTED": gettext_lazy("Started"),
    "STOPPING": gettext_lazy("Stopping"),
    "STOPPED": gettext_lazy("Stopped"),
    "ABANDONED": gettext_lazy("Abandoned"),
    "UNKNOWN": gettext_lazy("Unknown"),
    statuses.RESTART_QUEUED: gettext_lazy("Restart queued"),
    statuses.UNDONE: gettext_lazy("Undone"),
    statuses.TIMED_OUT: gettext_lazy("Timed out"),
    statuses.LOST: gettext_lazy("Worker lost"),
    activity.TRIED_AGAIN: gettext_lazy("Tried again"),
    "PAUSED": gettext_lazy("Paused"),
    "BATCH": gettext_lazy("Batch"),
}


@register.simple_block_tag(takes_context=True)
def link(context: Any, content: str, model: str, pk: object = None, **filters: str) -> str:
    """Link to a row's page or, given none, to a filtered list, if the user may see that."""
    request = context["request"]
    if not request.user.has_perm(f"batchmeta.view_{'queue' if model == 'overview' else model}"):
        return content
    page, arguments = ("changelist", ()) if pk is None else ("change", (pk,))
    try:
        url = reverse(
            f"admin:batchmeta_{model}_{page}", args=arguments, current_app=request.current_app
        )
    except NoReverseMatch:  # A site of your own may have the mixin without batchmeta's pages.
        return content
    return format_html(
        '<a href="{}{}">{}</a>', url, f"?{urlencode(filters)}" * bool(filters), content
    )


@register.filter
def label(status: str) -> str:
    """Print a status as words."""
    return str(LABELS.get(status) or status.replace("_", " ").capitalize())


@register.filter
def badge(status: str | None) -> str:
    """Print a status as a coloured badge."""
    status = status or "UNKNOWN"
    markup = '<span class="batch-badge" data-status="{}">{}</span>'
    return format_html(markup, status, label(status))


@register.filter
def with_status(rows: Iterable[Any], part: str = "") -> list[tuple[Any, str]]:
    """Pair each row with its status, or with that of its attribute `part`."""
    rows = list(rows)
    shown = statuses.of_each(getattr(row, part) if part else row for row in rows)
    return list(zip(rows, shown, strict=True))


@register.filter
def of_step(counts: Iterable[ChildCounts], name: str) -> ChildCounts | None:
    """Pick the counts of one step's child jobs."""
    return next((each for each in counts if each.step == name), None)


@register.filter
def rect(bar: Any) -> str:
    """Draw a bar of the timeline."""
    markup = '<rect data-status="{}" x="{}" width="{}" height="100%" rx="2"/>'
    return format_html(markup, bar.status, bar.x, bar.width)


@register.filter
def counter_cells(totals: Counters) -> str:
    """Print counters as table cells."""
    counts = (getattr(totals, f"{name}_count") for name in COUNTER_COLUMNS)
    return format_html_join("", '<td class="batch-number">{}</td>', ([number(n)] for n in counts))


@register.filter
def terms(step: Counters | Mapping[str, Any]) -> list[tuple[str, int]]:
    """Return how many rows a step or its preview has read, and the counts that add up to that."""
    if isinstance(step, Counters):
        names = {"read": "record", "written": "write", "filtered": "filter", "skipped": "skip"}
        names |= {name: name for name in ("created", "updated", "unchanged")}
        step = {name: getattr(step, f"{counter}_count") for name, counter in names.items()}
    written = [(_("Created"), step["created"]), (_("Updated"), step["updated"])]
    written.append((_("Unchanged"), step["unchanged"]))
    if not step["written"] or sum(count for _name, count in written) != step["written"]:
        written = [(_("Written"), step["written"])]
    filtered = [(_("Filtered"), step["filtered"])] if step["filtered"] else []
    return [(_("Rows read"), step["read"]), *written, *filtered, (_("Skipped"), step["skipped"])]


@register.filter
def pairs(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Do `values.items`, which in a template would find a key of that name first."""
    return list(values.items())


@register.filter
def cell(value: Any) -> str:
    """Print a field's value, with a dash for none."""
    return NOTHING if value in (None, "") else inline(value)


@register.filter
def file_name(payload: Mapping[str, Any]) -> str:
    """Print the name of the table that a job was given."""
    return next((upload.name for upload in uploads_among([payload.get("table")])), "")


@register.filter
def number(value: float | None) -> str:
    """Print a number with separators, and a small fraction with two digits."""
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if value >= 10 or value == int(value) else f"{value:.2g}"


@register.filter
def percentage(share: float) -> str:
    """Print a share from 0 to 1 as a percentage."""
    # Rounded down, so that only the end is 100%.
    return f"{int(share * 100)}%"


@register.filter
def duration(value: timedelta | float | None) -> str:
    """Print a duration in its two largest units."""
    if value is None:
        return NOTHING
    seconds = max(value.total_seconds() if isinstance(value, timedelta) else value, 0)
    if seconds < 1:
        return f"{int(seconds * 1000)} ms"
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min"), (seconds, "s")]
    first = next(place for place, (count, _) in enumerate(parts) if count)
    return " ".join(f"{count} {unit}" for count, unit in parts[first : first + 2] if count)


@register.filter
def between(start: datetime | None, end: datetime | None) -> str:
    """Print the duration from `start` to `end`."""
    return duration(end - start if start and end else None)


@register.filter
def moment(value: datetime | None) -> str:
    """Print a time in the user's zone."""
    return _time(value, f"{_local(value):%Y-%m-%d %H:%M:%S}") if value else NOTHING


@register.filter
def moment_in(value: datetime | None, zone: object) -> str:
    """Print a time in a given zone, with that zone's abbreviation."""
    return _time(value, clock.spelled_in(value, str(zone))) if value else NOTHING


@register.filter
def relative(value: datetime | None) -> str:
    """Print how long ago a time was, or how soon it is."""
    if not value:
        return NOTHING
    ahead = int((clock.aware(value) - datetime.now(UTC)).total_seconds())
    span = f"{abs(ahead)} s" if abs(ahead) < 10 else duration(abs(ahead))
    return _time(value, (_("in %(span)s") if ahead > 0 else _("%(span)s ago")) % {"span": span})


@register.filter
def wait_in_words(wait: Wait) -> str:
    """Print what the job in a sleep or a wait does."""
    name, step = (format_html("<code>{}</code>", each) for each in (wait.name, wait.step_name))
    time = format_html("{} ({})", moment(wait.deadline), relative(wait.deadline))
    return format_html(waits.wording(wait), name=name, step=step, time=time)


@register.filter
def brief(values: Mapping[str, Any]) -> str:
    """Put parameters on one short line. Of a long path it keeps the end, which names the file."""
    files = {k: v.get("file", v) if isinstance(v, dict) else v for k, v in values.items()}
    texts = {name: with_short_file_names(inline(value)) for name, value in files.items()}
    line = Truncator(" ".join(f"{name}={_tail(text)}" for name, text in texts.items())).chars(300)
    return format_html('<span class="batch-brief" title="{0}">{0}</span>', line)


@register.filter
def inline(value: Any) -> str:
    """Print text as it is, and any other value as JSON on one line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return _shortened(text)


@register.filter
def pretty(value: Any) -> str:
    """Print a value as indented JSON."""
    if isinstance(value, UnstoredResult):
        return _("The result was not stored. %s") % value.reason
    return _shortened(json.dumps(value, ensure_ascii=False, indent=2, default=str))


@register.filter
def stored(record: BaseRecord, part: str) -> str:
    """Print a record's `context` or `checkpoint`. What cannot be decoded is printed as it is."""
    try:
        values = getattr(record, part)
    except InvalidContext:
        return _shortened(record.stored_context) if part == "context" else ""
    return pretty(values) if values else ""


@register.simple_tag
def uses_celery() -> bool:
    return bool(relays.installed)


def _tail(text: str) -> str:
    kept = min(max(len(text.rpartition("/")[2]) + 1, 31), 80) if "/" in text else 31
    return text if len(text) <= kept + 1 else f"…{text[-kept:]}"


def _shortened(text: str) -> str:
    # JSON can hold half a surrogate pair, which no response can.
    text = text.encode(errors="replace").decode()
    rest = len(text) - MOST_PRINTED
    more = _("and %(count)s more characters") % {"count": f"{rest:,}"}
    return f"{text[:MOST_PRINTED]}… {more}" if rest > 0 else text


def _local(value: datetime) -> datetime:
    return timezone.localtime(value) if timezone.is_aware(value) else value


def _time(value: datetime, text: str) -> str:
    local = _local(value)
    exact = f"{local:%Y-%m-%d %H:%M:%S %Z}".strip()
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, text)
