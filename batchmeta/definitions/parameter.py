"""One parameter of a job, and what its annotation says."""

import inspect
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from uuid import UUID

from pydantic import Secret

from batchmeta.definitions.long_numbers import may_be_rounded
from batchmeta.definitions.values import SECRETS, walk
from batchmeta.exceptions import InvalidParameters
from batchmeta.files import File
from batchmeta.tables.table import Table

SCALARS = (str, int, float, Decimal, date, time, datetime, UUID, Enum, File, Table, NoneType)
JSON_SCALARS = (str, int, bool, NoneType)


@dataclass(frozen=True)
class Parameter:
    """A parameter's name, annotation and default."""

    name: str
    annotation: Any
    default: Any = inspect.Parameter.empty

    @property
    def required(self) -> bool:
        """Whether it has no default."""
        return self.default is inspect.Parameter.empty

    @property
    def types(self) -> list[Any]:
        """The alternatives of the annotation, bare of `Annotated` and `Secret`."""
        return list(_alternatives(self.annotation))

    @cached_property
    def is_secret(self) -> bool:
        """Whether a `Secret` stands anywhere in its annotation."""
        return _mentions(self.annotation, SECRETS)

    @property
    def is_file(self) -> bool:
        """Whether a `File` or a `Table` stands anywhere in it, in a list or a dict too."""
        return _mentions(self.annotation, (File, Table))

    @property
    def is_table(self) -> bool:
        """Whether it takes one `Table`."""
        return Table in self.types

    @property
    def is_scalar(self) -> bool:
        """Whether it takes only single values, as a batch job's parameters must."""
        return all(get_origin(kind) is Literal or _is(kind, SCALARS) for kind in self.types)

    @cached_property
    def is_sequence(self) -> bool:
        """Whether it is annotated as a `Sequence`, so that a list does as well as a tuple."""
        return any((get_origin(kind) or kind) is Sequence for kind in self.types)

    @property
    def choices(self) -> list[Any]:
        """The values that its literals and enums allow."""
        members = [m for kind in self.types if _is(kind, Enum) for m in kind]
        members += [v for kind in self.types if get_origin(kind) is Literal for v in get_args(kind)]
        return [member.value if isinstance(member, Enum) else member for member in members]

    def surely_keeps(self, value: Any) -> bool:
        """Whether this validated value is certain to come back from JSON unchanged."""
        return self._is_plain and type(value) in JSON_SCALARS and not may_be_rounded(value)

    @cached_property
    def _is_plain(self) -> bool:
        is_union = get_origin(self.annotation) in (Union, UnionType)
        kinds = get_args(self.annotation) if is_union else [self.annotation]
        return all(kind in (Any, *JSON_SCALARS) for kind in kinds)

    def parse(self, text: str) -> Any:
        """Do what pydantic will not for typed text: choices, JSON, and nothing for None."""
        for choice in self.choices:
            if str(choice) == text:
                return choice
        if str in self.types:
            return text
        if not text and NoneType in self.types:
            return None
        if text.isdecimal() and any(_is(kind, date) for kind in self.types):
            # Pydantic would read the digits as a Unix time.
            raise InvalidParameters({self.name: "Write a date as 2026-01-31"})
        if self.is_scalar:
            return text
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            if Any in self.types:
                return text
            raise InvalidParameters({self.name: "Input should be JSON"}) from None


def _is(kind: Any, base: type | tuple[type, ...]) -> bool:
    return inspect.isclass(kind) and issubclass(kind, base)


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Secret):
        yield from _alternatives(arguments[0])
    elif origin in (Union, UnionType):
        for argument in arguments:
            yield from _alternatives(argument)
    else:
        yield annotation


def _mentions(annotation: Any, kind: type | tuple[type, ...]) -> bool:
    return any(_is(get_origin(each) or each, kind) for each, _ in walk(annotation, get_args))
