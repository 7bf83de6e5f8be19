"""What a payload may hold, so that every database can store it."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from batchmeta.utils.text import UNSTORABLE

MAX_PAYLOAD_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_INTEGER_BITS = 4096


def check_payload(payload: Mapping[str, Any]) -> None:
    """Refuse JSON values that are unstorable or too large, naming the field."""
    room = MAX_PAYLOAD_BYTES
    for name, value in payload.items():
        _check(name, value)
        room -= len(to_json(value))
        if room < 0:
            raise ParametersTooLarge({name: f"Parameters may take {MAX_PAYLOAD_BYTES:,} bytes"})


def check_depth(name: str, value: Any, depth: int = 0) -> None:
    """Refuse deep or circular nesting before anything recurses into it."""
    if isinstance(value, dict | list | tuple):
        if depth >= MAX_DEPTH:
            raise ParametersTooLarge({name: f"Values may be nested {MAX_DEPTH} levels deep"})
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(name, item, depth + 1)


def _check(name: str, value: Any) -> None:
    if isinstance(value, str):
        if UNSTORABLE.search(value):
            raise InvalidParameters({name: "Text cannot hold NUL or an unpaired surrogate"})
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise InvalidParameters({name: "A number cannot be NaN or infinite"})
    elif isinstance(value, int):
        if value.bit_length() > MAX_INTEGER_BITS:
            raise ParametersTooLarge({name: f"An integer may have {MAX_INTEGER_BITS} bits"})
    elif isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise InvalidParameters({name: "The keys of a dict must be text"})
        _check(name, [*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            _check(name, item)
