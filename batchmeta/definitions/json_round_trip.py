"""Compares a parameter's value with what the job will get, once it has been stored as JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from pydantic import BaseModel

from batchmeta.definitions.parameter import SECRETS

# PostgreSQL's jsonb writes a number without an exponent, so a float this large loses its point.
SMALLEST_FLOAT_READ_AS_INT = 1e16


@dataclass(frozen=True)
class Change:
    """One way in which a value arrives otherwise than it was given. It quotes no value."""

    description: str
    loses_data: bool = False


def as_stored(value: Any) -> Any:
    """Return a JSON value as the least faithful of the databases gives it back."""
    if isinstance(value, dict):
        return {key: as_stored(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_stored(member) for member in value]
    if isinstance(value, float) and abs(value) >= SMALLEST_FLOAT_READ_AS_INT:
        return int(value)
    return value


def changes(given: Any, arrived: Any) -> Iterator[Change]:
    """Yield each difference between the two, the outermost first."""
    if isinstance(given, SECRETS) and isinstance(arrived, SECRETS):
        given, arrived = given.get_secret_value(), arrived.get_secret_value()
    before, after = type(given).__name__, type(arrived).__name__
    if type(given) is not type(arrived):
        yield Change(f"a value of type {before} will arrive as {after}")
    if (had := _fields(given)) is not None:
        if (has := _fields(arrived)) is not None:
            if lost := [name for name in had if name not in has]:
                yield Change(f"{before} would arrive as {after}, without {lost[0]!r}", True)
            for name in filter(has.__contains__, had):
                yield from changes(had[name], has[name])
    elif isinstance(given, Mapping | list | tuple | set | frozenset):
        yield from _member_changes(given, arrived)
    elif type(given) is type(arrived) and given != arrived:
        yield Change(f"its {before} is validated again in the worker, which gives another value")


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


def _member_changes(given: Any, arrived: Any) -> Iterator[Change]:
    if isinstance(given, Mapping) and isinstance(arrived, Mapping):
        yield from _each(given.items(), arrived.items())
    elif isinstance(arrived, list | tuple):
        yield from _each(given, arrived)
    elif isinstance(arrived, set | frozenset) and len(arrived) < len(given):
        yield Change("two members of a set would arrive as one", True)
    elif isinstance(arrived, set | frozenset):
        if gone := {*map(type, given)} - {*map(type, arrived)}:
            name = min(kind.__name__ for kind in gone)
            yield Change(f"a set's member of type {name} will arrive as another type")
        elif set(given) != arrived:
            yield Change("a set will arrive with other members")


def _each(given: Any, arrived: Any) -> Iterator[Change]:
    for pair in zip(given, arrived, strict=False):
        yield from changes(*pair)


def _fields(value: Any) -> dict[str, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return None
