"""Adds jobs' parameters to the OpenAPI document, so that a generated client has typed payloads."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import count
from typing import Any

from django.utils.text import slugify
from pydantic import TypeAdapter

from batchmeta.definitions import registry
from batchmeta.definitions.definition import Definition
from batchmeta.tables.table import Table

Schema = dict[str, Any]

# These mean the same in JSON Schema 2020-12 and in OpenAPI 3.0. Not `title`, which generators take
# for a class's name.
COMMON_KEYWORDS = {
    *("type", "format", "description", "required", "writeOnly", "deprecated", "pattern"),
    *("minimum", "maximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"),
}
TABLE_WITH_OPTIONS = TypeAdapter(Table).json_schema()["anyOf"][1]


def with_jobs(document: Schema, definitions: Iterable[Definition]) -> Schema:
    """Return a copy of the document in which each of these jobs has a body for its launch.

    `Launch` stays beside them, for a job that was added after the client was generated.
    """
    copy = deepcopy(document)
    schemas = copy["components"]["schemas"]
    if not (launches := _Components(schemas).add_launches(definitions)):
        return copy
    any_launch = {"anyOf": [*launches, _ref("Launch")]}
    body = copy["paths"]["/jobs/"]["post"]["requestBody"]
    body["content"]["application/json"]["schema"] = any_launch
    schemas["BulkLaunch"]["properties"]["jobs"]["items"] = any_launch
    return copy


class _Components:
    """Adds to the document's schemas, under names that no other has."""

    def __init__(self, schemas: dict[str, Schema]) -> None:
        self._schemas = schemas
        self._taken = {name.lower() for name in (*schemas, "LaunchOptions", "Table")}

    def add_launches(self, definitions: Iterable[Definition]) -> list[Schema]:
        """Describe the launch of each job, and return the references."""
        # Numbered among all jobs, so that a job's classes are named alike for every caller.
        names = {
            name: self._reserve(_identifier(name), "Launch", "Parameters")
            for name in sorted(registry.definitions)
        }
        return [self._add_launch(each, names[each.name]) for each in definitions]

    def _add_launch(self, definition: Definition, name: str) -> Schema:
        parameters = definition.signature.json_schema()
        nested = parameters.get("$defs", {})
        targets = {
            f"#/$defs/{each}": self._reserve(name + _identifier(each), "") for each in nested
        }
        for each, schema in nested.items():
            self._schemas[targets[f"#/$defs/{each}"]] = self._convert(schema, targets)
        self._schemas[f"{name}Parameters"] = self._convert(parameters, targets)

        options = dict(self._schemas["Launch"]["properties"])
        del options["type"], options["payload"]
        self._schemas["LaunchOptions"] = {"type": "object", "properties": options}
        own = {
            "type": {"type": "string", "enum": [definition.name], "default": definition.name},
            "payload": _ref(f"{name}Parameters"),
        }
        required = ["type", "payload"] if parameters.get("required") else ["type"]
        self._schemas[f"{name}Launch"] = {
            "description": definition.description or f"A launch of {definition.name}.",
            "allOf": [
                _ref("LaunchOptions"),
                {"type": "object", "properties": own, "required": required},
            ],
        }
        return _ref(f"{name}Launch")

    def _reserve(self, stem: str, *endings: str) -> str:
        """Return `stem`, with a number if it needs one to be new with each of the endings."""
        stems = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        free = next(s for s in stems if all((s + e).lower() not in self._taken for e in endings))
        self._taken.update((free + ending).lower() for ending in endings)
        return free

    def _convert(self, schema: Any, targets: Mapping[str, str]) -> Schema:
        """Turn pydantic's JSON Schema into OpenAPI 3.0, leaving out the limits that it lacks."""
        if not isinstance(schema, dict):
            return {}
        converted = {key: value for key, value in schema.items() if key in COMMON_KEYWORDS}
        converted |= _scalar(schema)
        converted |= dict(self._members(schema, targets))
        converted |= _default(schema, converted)
        if converted.get("format") == "binary":  # In JSON, bytes are text and not an upload.
            del converted["format"]
        if schema == TABLE_WITH_OPTIONS:
            self._schemas["Table"] = converted
            return _ref("Table")

        choices = schema.get("anyOf") or schema.get("oneOf") or ()
        others = [self._convert(each, targets) for each in choices if each.get("type") != "null"]
        if len(others) < len(choices) or schema.get("type") == "null":
            converted.pop("type", None)
            converted["nullable"] = True
        if "$ref" in schema:
            others = [_ref(targets[schema["$ref"]])] if schema["$ref"] in targets else []
        if len(others) != 1:
            return converted | ({"anyOf": others} if others else {})
        if converted and "$ref" in others[0]:
            return converted | {"allOf": others}  # What stands beside a reference is ignored.
        return others[0] | converted

    def _members(self, schema: Schema, targets: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
        """Yield the keywords for an object's properties, or for an array's items."""
        if "properties" in schema:
            members = schema["properties"].items()
            yield "properties", {name: self._convert(each, targets) for name, each in members}
        if (rest := schema.get("additionalProperties")) is not None:
            yield "additionalProperties", rest and self._convert(rest, targets)
        if schema.get("type") == "array":
            kinds = [*schema.get("prefixItems", ()), *filter(None, [schema.get("items")])]
            distinct = [kind for at, kind in enumerate(kinds) if kind not in kinds[:at]]
            yield "items", self._convert({"anyOf": distinct}, targets)


def _scalar(schema: Schema) -> Schema:
    """Return the keywords for a single value that OpenAPI 3.0 spells differently."""
    converted: Schema = {"format": "int64"} if schema.get("type") == "integer" else {}
    for exclusive, limit in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if exclusive in schema:
            converted |= {limit: schema[exclusive], exclusive: True}
    allowed = [schema["const"]] if "const" in schema else schema.get("enum", [])
    kinds = {type(value) for value in allowed if value is not None}
    if None in allowed:
        converted["nullable"] = True
    # Generators make an enum of texts or of integers, and of nothing else.
    if kinds in ({str}, {int}):
        converted |= {"type": "string" if kinds == {str} else "integer", "enum": allowed}
    elif kinds:
        converted |= _with_note(schema, f"One of {json.dumps(allowed, ensure_ascii=False)}.")
    return converted


def _default(schema: Schema, converted: Schema) -> Schema:
    """Return a default as a note. In `default`, a client would send it after the job's changed."""
    if schema.get("default") is None:
        return {}
    return _with_note(
        converted, f"By default, {json.dumps(schema['default'], ensure_ascii=False)}."
    )


def _with_note(schema: Schema, note: str) -> Schema:
    return {"description": f"{schema.get('description', '')} {note}".strip()}


def _identifier(name: str) -> str:
    words = re.findall(r"[A-Za-z0-9]+", slugify(re.sub(r"\W|(?<=[a-z])(?=[A-Z])", " ", name)))
    joined = "".join(word.capitalize() for word in words)
    return joined if joined[:1].isalpha() else f"Job{joined}"


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
