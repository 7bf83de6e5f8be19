"""The column in which an export says what each row was.

A cell has the row's key, and for each imported column the digests of its value's spellings. A part
of the key that has only one spelling needs none. The cell is signed, and beyond the row's other
cells it tells only the highest id that the user's rows had.
"""

import json
from base64 import urlsafe_b64decode
from binascii import b2a_base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from hmac import compare_digest
from itertools import repeat
from operator import add
from types import NoneType
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import JSONField
from django.utils.crypto import salted_hmac

from batchmeta.definitions.middleware import current_tenant
from batchmeta.tables.export_values import to_cell, to_cells, to_json
from batchmeta.tables.spellings import KINDS, ONE_SPELLING, Kind, spellings

PREFIX = "was-"
"""No spreadsheet takes a cell that starts so for a number, a date or a formula."""
DIGEST, SIGNATURE = 5, 8
"""In bytes."""
KIND_SHIFT = 5
MOST_DIGESTS = 2**KIND_SHIFT - 1
NOT_EXPORTED = b"\0"
URL_SAFE = bytes.maketrans(b"+/", b"-_")


def can_mark(admin: Any, columns: Iterable[str]) -> bool:
    """Whether an import could find the rows of an export that has these columns."""
    return bool(admin.import_key) and set(admin.import_key).issubset(columns)


class Digester:
    """Keyed, so that a value which history withholds cannot be guessed from its digest."""

    def __init__(self, secret: str | bytes, context: str) -> None:
        key = salted_hmac("batchmeta.export", context, secret, algorithm="sha256").digest()
        self._cells, self._marks = (blake2b(key=key, digest_size=n) for n in (DIGEST, SIGNATURE))
        for each in (self._cells, self._marks):
            each.update(b"\0")  # Hashes the key's block now, and not in every copy.

    def digest(self, text: str) -> bytes:
        (hasher := self._cells.copy()).update(text.encode(errors="surrogatepass"))
        return hasher.digest()

    def signature(self, body: bytes) -> bytes:
        (hasher := self._marks.copy()).update(body)
        return hasher.digest()


class Exported(NamedTuple):
    """What is known of the value that one cell was exported with."""

    kind: Kind
    digests: bytes
    digester: Digester

    def has(self, spelling: str) -> bool:
        """Whether the value may have come to be spelled so."""
        return self.digests.find(self.digester.digest(spelling)) % DIGEST == 0

    def equals(self, value: Any) -> bool:
        """Whether it is exactly this value."""
        return self.digests.startswith(self.digester.digest(to_cell(value) or ""))


@dataclass(frozen=True)
class Mark:
    """What one row was. Both dicts are by column."""

    key: dict[str, str | None]
    cells: dict[str, Exported]
    highest_id: int | None
    """Of the rows that there were. A row with a higher one was added after the export."""


class Marks:
    """Writes and reads the marks of one model admin, for one tenant and scope."""

    def __init__(self, admin: Any, scope: str, highest_id: int | None = None) -> None:
        self._highest_id = json.dumps(highest_id).encode()
        self._columns: list[str] = sorted(admin.import_fields)
        self._key: list[str] = sorted(admin.import_key)
        self._json = {f.name for f in admin.opts.fields if isinstance(f, JSONField)}
        context = repr((admin.opts.label_lower, self._columns, self._key, scope, current_tenant()))
        secrets = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
        self._digesters = [Digester(secret, context) for secret in secrets]
        self._recent: dict[tuple[str, type], dict[str | None, bytes]] = {}
        """The slots of the last values of each column and type, by their text."""

    def as_cell(self, column: str, value: Any) -> Any:
        """Return a stored value as the export's file has it."""
        return to_json(value) if column in self._json and value is not None else value

    def write(self, values: Mapping[str, Sequence[Any]]) -> list[str]:
        """Return each row's mark, given the exported values by column."""
        sign = self._digesters[0].signature
        slots = [
            self._slots(name, values[name]) if name in values else repeat(NOT_EXPORTED)
            for name in self._columns
        ]
        keys = zip(repeat(self._highest_id), *(_as_json(values[name]) for name in self._key))
        bodies = [*map(b"".join, zip(*slots, map(b",".join, keys), strict=False))]
        lines = b"".join(map(b2a_base64, map(add, map(sign, bodies), bodies)))
        return [PREFIX + line for line in lines.translate(URL_SAFE, b"=").decode().split()]

    def read(self, cell: Any) -> Mark | None:
        """Return what a mark says, or None if it is damaged or was not written for this admin."""
        with suppress(ValueError):
            data = urlsafe_b64decode(f"{str(cell).removeprefix(PREFIX)}==")
            for digester in self._digesters:
                if compare_digest(data[:SIGNATURE], digester.signature(data[SIGNATURE:])):
                    return self._parse(data[SIGNATURE:], digester)
        return None

    def _slots(self, column: str, values: Sequence[Any]) -> Iterator[bytes]:
        """Return each value's slot. Equal values share the work, and most need only one digest."""
        if column in self._json:
            values = [self.as_cell(column, value) for value in values]
        kinds = set(map(type, values))
        if len(others := kinds - {NoneType}) != 1:
            return map(self._slot, values)
        [kind], texts, digest = others, [*to_cells(values, kinds)], self._digesters[0].digest
        is_key = column in self._key and column not in self._json
        head, pattern = _head(KINDS.get(kind, Kind.TEXT), int(not is_key)), ONE_SPELLING.get(kind)
        before, slots = self._recent.get((column, kind), {}), {}
        for text, value in dict(zip(texts, values, strict=True)).items():
            if text in before:
                slots[text] = before[text]
            elif text and pattern and pattern.fullmatch(text):
                slots[text] = head if is_key else head + digest(text)
            else:
                slots[text] = self._slot(value)
        self._recent[column, kind] = slots
        return map(slots.__getitem__, texts)

    def _slot(self, value: Any) -> bytes:
        """Return a byte with the value's kind and its number of digests, and then those."""
        kind, texts = spellings(value)
        digests = [*map(self._digesters[0].digest, texts[:MOST_DIGESTS])]
        return _head(kind, len(digests)) + b"".join(digests)

    def _parse(self, body: bytes, digester: Digester) -> Mark:
        slots, start = {}, 0
        for name in self._columns:
            end = start + 1 + (body[start] & MOST_DIGESTS) * DIGEST
            slots[name], start = body[start:end], end
        highest_id, *texts = json.loads(b"[%s]" % body[start:])
        key = dict(zip(self._key, texts, strict=True))
        cells = {
            name: Exported(
                Kind(slot[0] >> KIND_SHIFT), slot[1:] or digester.digest(key[name]), digester
            )
            for name, slot in slots.items()
            if name in key or slot != NOT_EXPORTED
        }
        return Mark(key, cells, highest_id)


def _head(kind: Kind, digests: int) -> bytes:
    return (kind << KIND_SHIFT | digests).to_bytes()


def _as_json(values: Sequence[Any]) -> list[bytes]:
    """Return each value's text as JSON, which has no line end within a string."""
    texts = [*to_cells(values, set(map(type, values)))]
    return json.dumps(texts, separators=("\n", ":")).encode()[1:-1].splitlines()
