"""Spells an old and a new value so that whoever reads them sees how they differ."""

import json
import unicodedata
from datetime import datetime
from itertools import takewhile
from operator import eq
from typing import Any

from django.utils import timezone

from batchmeta.results.jsonable import jsonable
from batchmeta.writers.key_log import appearance

LENGTH = 180
"""A preview cuts a value a little after this."""
CONTEXT = 40


def in_current_zone(value: Any) -> Any:
    """Return a time as the user's pages show it. The database gives UTC, and a file any zone."""
    if isinstance(value, datetime) and value.tzinfo and 1 < value.year < 9999:
        return timezone.localtime(value)
    return value


def visibly(old: Any, new: Any) -> list[Any]:
    """Return two values that differ: as they are, unless they would then look alike."""
    values = [jsonable(each) for each in (old, new)]
    texts = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    looks = [_look("" if v is None else text) for v, text in zip(values, texts, strict=True)]
    if looks[0] != looks[1]:
        return [old, new]
    if type(values[0]) is not type(values[1]):  # No value and empty text, or 1 and "1".
        return [None if v is None else json.dumps(v, ensure_ascii=False) for v in values]
    return [*told_apart(*texts)]


def told_apart(first: str, second: str) -> tuple[str, str]:
    """Return two texts from near their first difference, and spell out one that is invisible."""
    same = sum(takewhile(bool, map(eq, first, second)))
    start = same - CONTEXT if same > LENGTH - CONTEXT else 0
    first, second = (
        "…" * bool(start) + text[start : start + LENGTH] + "…" * (len(text) > start + LENGTH)
        for text in (first, second)
    )
    if _look(first) != _look(second):
        return first, second
    return _spelled_out(first), _spelled_out(second)


def _look(text: str) -> str:
    """A page shows any run of white space as one space."""
    return appearance(" ".join(text[:LENGTH].split()))


def _spelled_out(text: str) -> str:
    shown = json.dumps(text, ensure_ascii=False).replace("  ", "··")
    return "".join(
        each if each == "…" or _is_unmistakable(each) else json.dumps(each)[1:-1] for each in shown
    )


def _is_unmistakable(character: str) -> bool:
    is_accent = unicodedata.combining(character)
    return character.isprintable() and appearance(character) == character and not is_accent
