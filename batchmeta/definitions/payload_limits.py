"""What a payload may hold, so that every database can store it."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from batchmeta.definitions.values import SECRETS, walk
from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from batchmeta.utils.text import UNSTORABLE

MAX_PAYLOAD_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_INTEGER_BITS = 4096


def check_payload(payload: Mapping[str, Any]) -> None:
    """Refuse JSON values that are unstorable or too large, naming the field."""
    room = MAX_PAYLOAD_BYTES
    for name, value in payload.items():
        for member, _ in walk(value):
            _check(name, member)
        room -= len(to_json(value))
        if room < 0:
            raise ParametersTooLarge({name: f"Parameters may take {MAX_PAYLOAD_BYTES:,} bytes"})


def check_depth(name: str, value: Any) -> None:
    """Refuse deep or circular nesting before anything recurses into it."""
    if isinstance(value, SECRETS):
        value = value.get_secret_value()
    for member, depth in walk(value):
        if depth > MAX_DEPTH or (depth == MAX_DEPTH and isinstance(member, dict | list | tuple)):
            raise ParametersTooLarge({name: f"Values may be nested {MAX_DEPTH} levels deep"})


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
    elif isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        raise InvalidParameters({name: "The keys of a dict must be text"})
