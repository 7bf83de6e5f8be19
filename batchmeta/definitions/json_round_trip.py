"""Compares a parameter's value with what the job will get, once it has been stored as JSON."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple

from batchmeta.definitions.parameter import JSON_SCALARS
from batchmeta.definitions.values import SECRETS, fields_of, walk

MERGED_KEYS = "two keys of a dict would arrive as one"
UNLIKE_THEIR_BASE = (Enum, Counter, OrderedDict, defaultdict)
SETS, SEQUENCES = (set, frozenset), (list, tuple, deque)


class _Pair(NamedTuple):
    """A value, and what it has become."""

    before: Any
    after: Any
    where: str = ""


def first_change(given: Any, validated: Any, arrived: Any) -> str | None:
    """Say how a value would change on its way to the job, or return None if it would not.

    The answer quotes no value, since that may be a secret. A subclass may arrive as its base class.
    """
    if any(_merges_keys(pair) for pair, _ in walk(_Pair(given, validated), _paired_members)):
        return MERGED_KEYS
    changes = (_change(pair) for pair, _ in walk(_Pair(validated, arrived), _paired_members))
    return next(filter(None, changes), None)


def _paired_members(pair: _Pair) -> list[_Pair]:
    before, after, where = pair
    if isinstance(before, JSON_SCALARS):
        return []
    kind = type(before).__name__
    if isinstance(before, SECRETS) and isinstance(after, SECRETS):
        return [_Pair(before.get_secret_value(), after.get_secret_value(), where)]
    if (has := fields_of(after)) is not None:
        had = before if isinstance(before, dict) else fields_of(before) or {}
        return [_Pair(had[name], has[name], f"in {kind}.{name}, ") for name in had if name in has]
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        if len(before) == len(after) and before.keys() != after.keys():
            keys = list(zip(before, after, strict=True))
        else:
            equal = {key: key for key in after}
            keys = [(key, equal[key]) for key in before if key in equal]
        values = [_Pair(before[old], after[new], "in a dict, ") for old, new in keys]
        return [*(_Pair(old, new, "as a key, ") for old, new in keys), *values]
    if isinstance(before, SETS) and isinstance(after, SETS):
        # Equal members pair up first, whatever order the two sets are in.
        equal, other = {member: member for member in after}, next(iter(after - before), None)
        return [_Pair(member, equal.get(member, other), "in a set, ") for member in before]
    if isinstance(before, SEQUENCES) and isinstance(after, SEQUENCES):
        return [_Pair(*each, f"in a {kind}, ") for each in zip(before, after, strict=False)]
    return []


def _merges_keys(pair: _Pair) -> bool:
    """Whether validation has made one key of two, as `dict[int, str]` does of 1 and "1"."""
    given, validated, _ = pair
    if not (isinstance(given, dict) and isinstance(validated, dict)):
        return False
    # A TypedDict drops unknown keys on purpose.
    return len(validated) < len(given) and not all(isinstance(k, str) for k in (*given, *validated))


def _change(pair: _Pair) -> str | None:
    """Compare two values, but not their members."""
    before, after, where = pair
    if before is after:
        return None
    if isinstance(before, SECRETS) and isinstance(after, SECRETS):
        return None
    old, new = type(before).__name__, type(after).__name__
    as_base = isinstance(before, type(after)) and not isinstance(before, UNLIKE_THEIR_BASE)
    if not (type(before) is type(after) or as_base):
        return f"{where}{old} would arrive as {new}. Annotate it as {old}"
    if (had := fields_of(before)) is not None and (has := fields_of(after)) is not None:
        lost = had.keys() - has.keys()
        return f"{old} would arrive as {new}, without {min(lost)!r}" if lost else None
    if isinstance(before, Mapping) and len(after) <= len(before):
        return MERGED_KEYS if len(after) < len(before) else None
    if isinstance(before, SETS):
        return "two members of a set would arrive as one" if len(after) < len(before) else None
    if (isinstance(before, SEQUENCES) and len(before) == len(after)) or _is_equal(before, after):
        return None
    return f"{where}{old} is validated again in the worker, which gives another value"


def _is_equal(given: Any, arrived: Any) -> bool:
    if isinstance(given, datetime) and isinstance(arrived, datetime):
        # During a repeated DST hour, Python never finds times in two zones equal.
        return given.isoformat() == arrived.isoformat() or given == arrived
    defines_equality = any("__eq__" in vars(base) for base in type(given).__mro__[:-1])
    return bool(given == arrived) or not defines_equality
