"""Recognises passwords and tokens, and keeps them out of skipped items."""

import re
from functools import lru_cache
from typing import Any

from batchmeta.tables.skip_export import EXTRA, WITHHELD, withheld_names
from batchmeta.utils.text import MASK

CREDENTIAL = re.compile(
    r"(?!is_|has_)(.*_)?(passw(or)?d|secret|token|(api|access|private|secret|session)_?key)"
    r"(_?\d|_hash|_confirm|_confirmation)?"
)
PASSWORD_HASH = re.compile(r"(pbkdf2_\w+|argon2|bcrypt(_sha256)?|scrypt|md5|sha1)\$[^\s$]*\$\S+")
WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])")
JSON_KEY = re.compile(r'"([^"]{1,100})"\s*:')


@lru_cache(maxsize=1024)
def is_credential(name: str) -> bool:
    """Whether a field, a column or a key of this name holds what no history or preview shows."""
    return bool(CREDENTIAL.fullmatch("_".join(WORD.findall(name[-100:])).lower()))


def withhold(item: Any) -> Any:
    """Return a skipped item, which is JSON, without its credentials.

    A dict names them under `WITHHELD`. It has no mask in their place, which code that writes the
    item again would store as somebody's password.
    """
    if isinstance(item, str):
        # A line of JSON that could not be parsed.
        return MASK if any(map(is_credential, JSON_KEY.findall(item))) else item
    if not isinstance(item, dict):
        return _masked(item)
    names = [name for name, value in item.items() if _is_private(name, value)]
    if item.get(EXTRA) and any(map(is_credential, item)):
        # Its cells have shifted, so any but the first may be the password.
        names += [name for name in [*item][1:] if item[name] and not name.startswith("_")]
        item = item | {EXTRA: "(cells did not fit)"}
    kept = {name: _masked(value) for name, value in item.items() if name not in names}
    if names:
        kept[WITHHELD] = ", ".join(dict.fromkeys([*withheld_names(item.get(WITHHELD)), *names]))
    return kept


def has_mask(value: Any) -> bool:
    """Whether a JSON value, or some part of it, has been replaced by the mask."""
    if isinstance(value, dict | list):
        return any(map(has_mask, value.values() if isinstance(value, dict) else value))
    return bool(value == MASK)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: MASK if _is_private(k, v) else _masked(v) for k, v in value.items()}
    return [*map(_masked, value)] if isinstance(value, list) else value


def _is_private(name: str, value: Any) -> bool:
    return is_credential(str(name)) and value not in (None, "") and not isinstance(value, bool)
