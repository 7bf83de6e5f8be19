"""A function's signature as its parameter schema."""

import inspect
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from types import NoneType, SimpleNamespace
from typing import Annotated, Any, cast, get_type_hints

from pydantic import (
    ConfigDict,
    Field,
    PydanticUserError,
    Secret,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from batchmeta.definitions import json_round_trip, long_numbers, payload_limits
from batchmeta.definitions.parameter import Parameter
from batchmeta.definitions.values import SECRETS, SINGLE_VALUES, converted, walk
from batchmeta.exceptions import InvalidParameters
from batchmeta.files import File
from batchmeta.tables.table import Table
from batchmeta.utils.annotations import signature_of
from batchmeta.utils.text import MASK, field_errors, summarise

UNFIT_AS_JSON = "It would not fit once it is stored as JSON"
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

        Refuse a value that would not reach the job as it is.
        """
        for name, value in given.items():
            payload_limits.check_depth(name, value)
        values = self.load(given)
        payload = {name: _to_json(self.parameters[name], value) for name, value in values.items()}
        payload_limits.check_payload(payload)
        if names := [n for n, v in values.items() if not self.parameters[n].surely_keeps(v)]:
            payload |= {name: converted(payload[name], long_numbers.as_text) for name in names}
            self._check_arrival(given, {name: values[name] for name in names}, payload)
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
        schema = self._adapter.json_schema(schema_generator=_LenientJsonSchema)
        for name in self._secret_names:
            schema["properties"][name].pop("default", None)
            schema["properties"][name]["writeOnly"] = True
        return schema

    def _check_arrival(
        self, given: Mapping[str, Any], values: dict[str, Any], payload: dict[str, Any]
    ) -> None:
        try:
            arrived = self.load(payload)
        except InvalidParameters as error:
            errors = {n: f"{UNFIT_AS_JSON}: {problem}" for n, problem in error.errors.items()}
            raise InvalidParameters(errors) from None
        for name, value in values.items():
            as_list = type(value) is tuple and self.parameters[name].is_sequence
            validated = [*value] if as_list else value
            if change := json_round_trip.first_change(given.get(name), validated, arrived[name]):
                raise InvalidParameters({name: f"It cannot be stored as JSON: {change}"})


class _LenientJsonSchema(GenerateJsonSchema):
    """Describes a type that has no JSON Schema as any value, so that its job is still listed."""

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}


def _parameters(function: Callable[..., Any], leading: int) -> Iterator[Parameter]:
    declared = list(signature_of(function).parameters.values())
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
    is_json = option in ("columns", "null_values", "header_line", "footer_rows")
    if not (is_json and isinstance(text, str)):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidParameters({key: "Input should be JSON"}) from None


def _to_json(parameter: Parameter, value: Any) -> Any:
    if type(value) in (int, bool, NoneType):
        return value
    try:
        revealed = converted(value, partial(_reveal, is_secret=parameter.is_secret))
        return to_jsonable_python(revealed, inf_nan_mode="constants", by_alias=True)
    except (ValueError, TypeError) as error:
        problem = f"It cannot be stored: {summarise(error)}"
        raise InvalidParameters({parameter.name: problem}) from None


def _reveal(value: Any, is_secret: bool) -> Any:
    """Prepare one value, which is not a dict or a list, for pydantic's serializer."""
    if isinstance(value, SECRETS) and is_secret:
        return converted(value.get_secret_value(), partial(_reveal, is_secret=True))
    if isinstance(value, Table):
        return value.as_json()
    if isinstance(value, File):
        return str(value)
    if isinstance(value, SINGLE_VALUES):
        return value
    for member, _ in walk(value):
        if isinstance(member, SECRETS):
            # It would be stored in the open or, inside a model, as its mask.
            raise TypeError("a secret must be a parameter of its own, annotated as Secret")
        if isinstance(member, Iterator):
            raise TypeError("an iterator may have no end; pass a list")
    return value
