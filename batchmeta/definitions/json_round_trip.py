"""Compares a parameter's value with what the job will get, once it has been stored as JSON."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import Enum
from typing import Any

from pydantic import BaseModel

from batchmeta.definitions.parameter import SECRETS

MERGED_KEYS = "two keys of a dict would arrive as one"
UNLIKE_THEIR_BASE = (Enum, Counter, OrderedDict, defaultdict)


def first_change(given: Any, arrived: Any, where: str = "") -> str | None:
    """Say how a value would arrive otherwise than it was given, or return None.

    It quotes no value, since that may be a secret. A subclass may arrive as its base class.
    """
    if isinstance(given, SECRETS) and isinstance(arrived, SECRETS):
        given, arrived = given.get_secret_value(), arrived.get_secret_value()
    before, after = type(given).__name__, type(arrived).__name__
    as_base = isinstance(given, type(arrived)) and not isinstance(given, UNLIKE_THEIR_BASE)
    if not (type(given) is type(arrived) or as_base):
        return f"{where}{before} would arrive as {after}. Annotate it as {before}"
    if (had := _fields(given)) is not None and (has := _fields(arrived)) is not None:
        if lost := had.keys() - has.keys():
            return f"{before} would arrive as {after}, without {min(lost)!r}"
        pairs = [(had[name], has[name], f"in {before}.{name}, ") for name in had]
    elif isinstance(given, Mapping):
        if len(arrived) < len(given):
            return MERGED_KEYS
        pairs = [(*pair, "as a key, ") for pair in zip(given, arrived, strict=False)]
        values = zip(given.values(), arrived.values(), strict=False)
        pairs += [(*pair, "in a dict, ") for pair in values]
    elif isinstance(given, set | frozenset):
        if len(arrived) < len(given):
            return "two members of a set would arrive as one"
        # Equal members pair up first, whatever order the two sets are in.
        equal = {member: member for member in arrived}
        other = next(iter(arrived - given), None)
        pairs = [(member, equal.get(member, other), "in a set, ") for member in given]
    elif isinstance(given, list | tuple | deque) and len(given) == len(arrived):
        pairs = [(*pair, f"in a {before}, ") for pair in zip(given, arrived, strict=True)]
    elif _is_equal(given, arrived):
        return None
    else:
        return f"{where}{before} is validated again in the worker, which gives another value"
    return next(filter(None, (first_change(*pair) for pair in pairs)), None)


def _is_equal(given: Any, arrived: Any) -> bool:
    if isinstance(given, datetime) and isinstance(arrived, datetime):
        # In the hour that the clocks repeat, a time equals none in another zone.
        return given.isoformat() == arrived.isoformat() or given == arrived
    defines_equality = any("__eq__" in vars(base) for base in type(given).__mro__[:-1])
    return bool(given == arrived) or not defines_equality


def merges_keys(given: Any, validated: Any) -> bool:
    """Whether validation has made one key of two, as `dict[int, str]` does of 1 and "1"."""
    if isinstance(given, dict) and isinstance(validated, dict):
        if len(validated) < len(given):
            return not all(isinstance(key, str) for key in (*given, *validated))
        if given.keys() == validated.keys():
            return any(merges_keys(given[key], validated[key]) for key in given)
        return any(map(merges_keys, given.values(), validated.values()))
    if isinstance(given, dict) and (named := _fields(validated)):
        return any(merges_keys(given.get(name), value) for name, value in named.items())
    if isinstance(given, list | tuple) and isinstance(validated, list | tuple):
        return any(map(merges_keys, given, validated))
    return False


def _fields(value: Any) -> dict[str, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return None
