"""The one walk over a parameter's value and everything that it contains."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from enum import Enum
from types import NoneType
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr

from batchmeta.files import File
from batchmeta.tables.table import Table

SECRETS = (Secret, SecretStr, SecretBytes)
SINGLE_VALUES = (str, int, float, NoneType, bytes, bytearray, range, Enum, File, Table)
"""These have no members, though some are iterable and some are dataclasses."""


def members_of(value: Any) -> Iterable[Any]:
    """Return what a value directly contains. A mapping contains its keys and its values."""
    if isinstance(value, SINGLE_VALUES):
        return ()
    if isinstance(value, SECRETS):
        return [value.get_secret_value()]
    if (named := fields_of(value)) is not None:
        return named.values()
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    return value if isinstance(value, Sequence | Set) else ()


def fields_of(value: Any) -> dict[str, Any] | None:
    """Return the fields of a pydantic model or a dataclass, or None for any other value."""
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return None


def walk(
    root: Any, members: Callable[[Any], Iterable[Any]] = members_of
) -> Iterator[tuple[Any, int]]:
    """Yield `root` and all that is inside it, depth first, each with its depth.

    A value is opened only after it has been yielded, so a caller can stop at a circular one.
    """
    opened = [iter([root])]
    while opened:
        for value in opened[-1]:
            yield value, len(opened) - 1
            if inside := members(value):
                opened.append(iter(inside))
                break
        else:
            opened.pop()


def converted(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Return a copy made of dicts and lists, in which `convert` has replaced each other value."""
    if isinstance(value, dict):
        return {key: converted(member, convert) for key, member in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [converted(member, convert) for member in value]
    return convert(value)
