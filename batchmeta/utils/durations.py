"""Durations as people type them: a number and a unit, such as 90s or 30d."""

import re
from datetime import timedelta

SECONDS = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}


def parse(text: str) -> timedelta:
    """Read a duration, or raise ValueError."""
    if match := re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([smhdw])", text):
        return timedelta(seconds=float(match[1]) * SECONDS[match[2]])
    raise ValueError(f"{text!r} is not a duration such as 90s, 15m, 12h, 30d or 4w")


def as_text(duration: timedelta) -> str:
    """Write a duration in the largest unit that gives a whole number."""
    seconds = duration.total_seconds()
    unit = next((unit for unit, size in SECONDS.items() if seconds % size == 0), "s")
    return f"{seconds / SECONDS[unit]:.15g}{unit}"
