"""How the admin's pages and lists print values. Whatever is stored is escaped."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from batchmeta.exceptions import InvalidContext, PartitionsFailed, StepFailed
from batchmeta.models import clock
from batchmeta.reports import activity
from batchmeta.repository.records import BaseRecord
from batchmeta.results.counters import Counters

register = template.Library()
register.filter("start", activity.start)

NOTHING = "\N{EN DASH}"
MOST_PRINTED = 20_000
COUNTER_COLUMNS = ("read", "write", "filter", "skip", "commit", "rollback")


@register.filter
def label(status: str) -> str:
    """Print a status as words."""
    return status.replace("_", " ").capitalize()


@register.filter
def badge(status: str | None) -> str:
    """Print a status as a coloured badge."""
    status = status or "UNKNOWN"
    markup = '<span class="batch-badge" data-status="{}">{}</span>'
    return format_html(markup, status, label(status))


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
    return _time(value, f"in {span}" if ahead > 0 else f"{span} ago")


@register.filter
def headline(reason: str) -> str:
    """Leave out the classes and partition names that the sentence after them repeats."""
    reason = re.sub(rf"\b({StepFailed.__name__}|{PartitionsFailed.__name__}): ", "", reason)
    return re.sub(r"(?<= )(\S{1,100}): (?=Step '\1')", "", reason)


@register.filter
def brief(values: Mapping[str, Any]) -> str:
    """Put parameters on one short line. A long value keeps its end, where a file has its name."""
    texts = {name: inline(value) for name, value in values.items()}
    pairs = (
        f"{name}={text if len(text) <= 32 else '…' + text[-31:]}" for name, text in texts.items()
    )
    line = Truncator(" ".join(pairs)).chars(200)
    return format_html('<span class="batch-brief" title="{0}">{0}</span>', line)


@register.filter
def inline(value: Any) -> str:
    """Print text as it is, and any other value as JSON on one line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return _shortened(text)


@register.filter
def pretty(value: Any) -> str:
    """Print a value as indented JSON."""
    return _shortened(json.dumps(value, ensure_ascii=False, indent=2, default=str))


@register.filter
def stored(record: BaseRecord, part: str) -> str:
    """Print a record's `context` or `checkpoint`. What cannot be decoded is printed as it is."""
    try:
        values = getattr(record, part)
    except InvalidContext:
        return _shortened(record.stored_context) if part == "context" else ""
    return pretty(values) if values else ""


def _shortened(text: str) -> str:
    # JSON can hold half a surrogate pair, which no response can.
    text = text.encode(errors="replace").decode()
    rest = len(text) - MOST_PRINTED
    return f"{text[:MOST_PRINTED]}… and {rest:,} more characters" if rest > 0 else text


def _local(value: datetime) -> datetime:
    return timezone.localtime(value) if timezone.is_aware(value) else value


def _time(value: datetime, text: str) -> str:
    local = _local(value)
    exact = f"{local:%Y-%m-%d %H:%M:%S %Z}".strip()
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, text)
