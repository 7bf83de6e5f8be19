"""What a message to a job may be called and may hold, and the text that it is stored as."""

import json
from typing import Any

from pydantic import Secret, SecretStr

from batchmeta.definitions.payload_limits import MAX_PAYLOAD_BYTES, check_depth, check_payload
from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from batchmeta.utils import masked
from batchmeta.utils.text import MASK, UNSTORABLE, mask, masking

# A step's name has 100 characters, and that of a repeated wait ends with its number.
NAME_LENGTH = 90

Path = list[str | int]


def check_name(name: object) -> None:
    """Refuse what cannot name a wait or a message."""
    if not (isinstance(name, str) and 0 < len(name) <= NAME_LENGTH) or UNSTORABLE.search(name):
        raise InvalidParameters({"name": f"A name is text of 1 to {NAME_LENGTH} characters"})


def encode(value: Any) -> str:
    """Return a value as text, together with the places of its secrets."""
    check_depth("value", value)
    secrets: list[Path] = []
    plain = _plain(value, [], secrets)
    try:
        check_payload({"value": plain})
    except ParametersTooLarge:
        too_large = f"It is too large. A message may take {MAX_PAYLOAD_BYTES:,} bytes"
        raise ParametersTooLarge({"value": too_large}) from None
    return json.dumps({"value": plain, "secrets": secrets}, ensure_ascii=False)


def decode(stored: str) -> tuple[Any, list[Any]]:
    """Return the value as it was sent, and what its secrets hold."""
    message, secrets = json.loads(stored), []
    for path in message["secrets"]:
        holder, key = message, "value"
        for part in path:
            holder, key = holder[key], part
        secrets.append(holder[key])
        holder[key] = Secret(holder[key])
    return message["value"], secrets


def without_secrets(stored: str) -> str:
    """Return the value as JSON, with a mask for each secret, also where other text repeats one."""
    value, secrets = decode(stored)
    with masking(secrets):
        return mask(json.dumps(masked.data(value), ensure_ascii=False, default=lambda _: MASK))


def _plain(value: Any, path: Path, secrets: list[Path]) -> Any:
    if isinstance(value, Secret | SecretStr):
        secrets.append(path)
        return _plain(value.get_secret_value(), path, [])
    if isinstance(value, dict):
        return {key: _plain(each, [*path, key], secrets) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, [*path, place], secrets) for place, each in enumerate(value)]
    if value is None or isinstance(value, str | int | float):
        return value
    field = ".".join(map(str, ["value", *path]))
    reason = f"JSON cannot hold a {type(value).__name__}. Send it as text or as a number"
    raise InvalidParameters({field: reason})
