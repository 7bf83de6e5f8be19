"""A function's signature as its parameter schema."""

import inspect
import json
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from types import NoneType, SimpleNamespace
from typing import Annotated, Any, cast, get_type_hints

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    Secret,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from batchmeta.definitions import json_round_trip, limits, mysql_numbers
from batchmeta.definitions.files import File
from batchmeta.definitions.parameter import SECRETS, Parameter
from batchmeta.definitions.tables import Table
from batchmeta.exceptions import InvalidParameters
from batchmeta.logs import logger
from batchmeta.utils.text import MASK, field_errors, summarise

UNFIT_AS_JSON = "It would not fit once it is stored as JSON"
MERGED_KEYS = "two keys of a dict would arrive as one"
CONFIG = ConfigDict(
    extra="forbid", allow_inf_nan=False, ser_json_inf_nan="constants", validate_default=True
)


@dataclass(frozen=True)
class Arguments:
    """Validated parameters: `values` for the function, the others for the queue's row."""

    values: dict[str, Any]
    payload: dict[str, Any]
    secrets: dict[str, Any]
    defaulted: list[str]
    """The parameters that the caller left out."""


class Signature:
    """Validates a job's parameters, and turns them into JSON and back."""

    def __init__(self, function: Callable[..., Any], *, leading: int = 0) -> None:
        """`leading` arguments, such as `run`, are passed by batchmeta and are not parameters."""
        self.parameters = {p.name: p for p in _parameters(function, leading)}
        self._function = inspect.unwrap(function)
        self._warned: set[str] = set()
        self._secret_names = [p.name for p in self.parameters.values() if p.is_secret]
        annotations = {
            p.name: p.annotation if p.required else Annotated[p.annotation, Field(p.default)]
            for p in self.parameters.values()
        }
        schema = with_config(CONFIG)(cast(Any, TypedDict)("Parameters", annotations))
        try:
            self._adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(schema)
        except PydanticUserError as error:
            raise TypeError(
                f"The parameters of {function.__name__}() must be storable as JSON. "
                "Pass an object's key instead of the object."
            ) from error

    def bind(self, given: Mapping[str, Any]) -> Arguments:
        """Validate what a caller gave, and fill in the defaults.

        Refuse a value that would lose data on its way to the job, and warn of one that changes.
        """
        for name, value in given.items():
            limits.check_depth(name, value)
        values = self.load(given)
        payload = {name: _to_json(self.parameters[name], value) for name, value in values.items()}
        limits.check_payload(payload)
        self._check_arrival(given, values, payload)
        secrets = {name: payload[name] for name in self._secret_names if payload[name] is not None}
        defaulted = [name for name in values if name not in given]
        return Arguments(values, payload | dict.fromkeys(secrets, MASK), secrets, defaulted)

    def load(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the function's keyword arguments, from a caller's values or a stored payload."""
        try:
            return self._adapter.validate_python(given)
        except ValidationError as error:
            raise InvalidParameters(field_errors(error)) from None

    def restore(
        self, stored: Mapping[str, Any], defaulted: Collection[str] | None
    ) -> dict[str, Any]:
        """Do `load` for a stored job, without the defaults of parameters that are gone since.

        Version 0.1.0 did not record `defaulted`. There only a None is taken for a default.
        """
        if gone := stored.keys() - self.parameters.keys():
            if defaulted is None:
                defaulted = [name for name in gone if stored[name] is None]
            stored = {name: stored[name] for name in stored.keys() - gone.intersection(defaulted)}
        return self.load(stored)

    def parse(self, texts: Mapping[str, Any], earlier: Mapping[str, Any] = {}) -> dict[str, Any]:
        """Prepare values that arrive as text, from a command line or a form, for `bind`.

        `table.encoding` sets an option of the parameter `table`, which may be an `earlier` one.
        """
        values, options = {}, {}
        for name, text in texts.items():
            parameter = self.parameters.get(name.partition(".")[0])
            if parameter and parameter.is_table and "." in name:
                options[name] = text
            elif name in self.parameters and isinstance(text, str):
                values[name] = self.parameters[name].parse(text)
            else:
                values[name] = text
        for key, text in options.items():
            name, _, option = key.partition(".")
            table = values.get(name, earlier.get(name))
            table = table if isinstance(table, dict) else {"file": table} if table else {}
            values[name] = table | {option: _table_option(key, option, text)}
        return values

    def json_schema(self) -> dict[str, Any]:
        """Return the parameters' JSON Schema, without the defaults of secrets."""
        schema = self._adapter.json_schema()
        for name in self._secret_names:
            schema["properties"][name].pop("default", None)
            schema["properties"][name]["writeOnly"] = True
        return schema

    def _check_arrival(
        self, given: Mapping[str, Any], values: dict[str, Any], payload: dict[str, Any]
    ) -> None:
        names = [n for n, value in values.items() if not self.parameters[n].surely_keeps(value)]
        try:
            arrived = self.load(json_round_trip.as_stored(payload)) if names else {}
        except InvalidParameters as error:
            errors = {n: f"{UNFIT_AS_JSON}: {problem}" for n, problem in error.errors.items()}
            raise InvalidParameters(errors) from None
        for name in names:
            if json_round_trip.merges_keys(given.get(name), values[name]):
                raise InvalidParameters({name: f"It cannot be stored: {MERGED_KEYS}"})
            changes = list(json_round_trip.changes(values[name], arrived[name]))
            if loss := next((change for change in changes if change.loses_data), None):
                raise InvalidParameters({name: f"It cannot be stored: {loss.description}"})
            if changes:
                self._warn(name, changes[0].description)
            if rounded := mysql_numbers.rounded_in_queue(payload[name]):
                payload[name] = self._without_rounding(name, payload, arrived[name], rounded)

    def _without_rounding(
        self, name: str, payload: dict[str, Any], expected: Any, rounded: list[int | float]
    ) -> Any:
        """Return a parameter with its long numbers as text, if its annotation turns them back."""
        as_text = mysql_numbers.as_text(payload[name])
        with suppress(InvalidParameters):
            if not any(
                json_round_trip.changes(expected, self.load(payload | {name: as_text})[name])
            ):
                return as_text
        if any(isinstance(number, int) for number in rounded):
            problem = "MySQL would round an integer past 64 bits. Annotate it as int"
            raise InvalidParameters({name: problem})
        self._warn(name, "MySQL may change the last digit of a float")
        return payload[name]

    def _warn(self, name: str, change: str) -> None:
        if name in self._warned:
            return
        self._warned.add(name)
        message = (
            f"In the parameter {name!r} of {self._function.__name__}(), {change}. Parameters are "
            "stored as JSON: annotate this one with its exact type, or pass what JSON holds."
        )
        code = getattr(self._function, "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else ("<unknown>", 0)
        try:
            warnings.warn_explicit(message, RuntimeWarning, file, line, self._function.__module__)
        except RuntimeWarning:
            # A filter has made warnings errors, but the job is valid and must still be queued.
            logger.warning(message)


def _parameters(function: Callable[..., Any], leading: int) -> Iterator[Parameter]:
    declared = list(inspect.signature(function).parameters.values())
    if len(declared) < leading:
        raise TypeError(f"{function.__name__}() must take the run or context as first argument.")
    declared = declared[leading:]
    # Only these are resolved, so `Run` and the return type may be imported for typing alone.
    annotations = {p.name: Any if p.annotation is p.empty else p.annotation for p in declared}
    hints = get_type_hints(
        SimpleNamespace(__annotations__=annotations),
        getattr(inspect.unwrap(function), "__globals__", {}),
        include_extras=True,
    )
    for p in declared:
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise TypeError(f"{function.__name__}() must take named parameters, not {p}.")
        parameter = Parameter(p.name, hints[p.name], p.default)
        if Secret in parameter.types:
            raise TypeError(f"{function.__name__}(): write Secret[str] for {p.name}.")
        yield parameter


def _table_option(key: str, option: str, text: Any) -> Any:
    if option not in ("columns", "null_values", "header_line") or not isinstance(text, str):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidParameters({key: "Input should be JSON"}) from None


def _to_json(parameter: Parameter, value: Any) -> Any:
    if type(value) in (int, bool, NoneType):
        return value
    try:
        revealed = _reveal(value, parameter.is_secret)
        return to_jsonable_python(revealed, inf_nan_mode="constants", by_alias=True)
    except (ValueError, TypeError) as error:
        problem = f"It cannot be stored: {summarise(error)}"
        raise InvalidParameters({parameter.name: problem}) from None


def _reveal(value: Any, is_secret: bool) -> Any:
    if isinstance(value, SECRETS):
        if not is_secret:
            # It would be stored in the open or, inside a model, as its mask.
            raise TypeError("a secret must be a parameter of its own, annotated as Secret")
        return _reveal(value.get_secret_value(), is_secret)
    if isinstance(value, Table):
        return value.as_json()
    if isinstance(value, BaseModel):
        _reveal(dict(value), is_secret=False)
    elif is_dataclass(value):
        _reveal([getattr(value, field.name) for field in fields(value)], is_secret=False)
    if isinstance(value, File):
        return str(value)
    if isinstance(value, dict):
        has_text_keys = all(type(key) is str for key in value)
        if not has_text_keys and len(to_jsonable_python(dict.fromkeys(value))) < len(value):
            raise ValueError(MERGED_KEYS)
        return {key: _reveal(item, is_secret) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_reveal(item, is_secret) for item in value]
    if isinstance(value, Iterator):
        raise TypeError("an iterator may have no end; pass a list")
    return value
