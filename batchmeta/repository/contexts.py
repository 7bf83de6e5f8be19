"""A stored context holds job code's values and, under prefixed keys, the engine's checkpoint."""

from collections.abc import Mapping
from typing import Any

from batchmeta.exceptions import InvalidContext
from batchmeta.spring.contexts import decode, encode

OURS = "batchmeta."


def join(context: Mapping[str, Any], checkpoint: Mapping[str, Any]) -> str:
    """Encode job code's values together with the engine's."""
    if taken := [key for key in context if str(key).startswith(OURS)]:
        raise InvalidContext(f"Context keys that start with {OURS!r} are reserved: {taken[0]!r}.")
    return encode({**context, **{OURS + key: value for key, value in checkpoint.items()}})


def split(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Decode stored text into job code's values and the engine's checkpoint."""
    values = decode(text)
    ours = [key for key in values if key.startswith(OURS)]
    return values, {key.removeprefix(OURS): values.pop(key) for key in ours}
