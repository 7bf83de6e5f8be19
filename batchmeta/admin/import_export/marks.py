"""The column in which an export says what each row was.

A cell has the row's key, and for each imported column the digests of its value's spellings. It is
signed, and beyond the row's other cells it tells only the highest id that the user's rows had.
"""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from hmac import compare_digest
from itertools import repeat
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import JSONField
from django.utils.crypto import salted_hmac

from batchmeta.definitions.middleware import current_tenant
from batchmeta.tables.export_values import to_cell, to_json
from batchmeta.tables.spellings import Kind, spellings

PREFIX = "was-"
"""No spreadsheet takes a cell that starts so for a number, a date or a formula."""
DIGEST, SIGNATURE = 5, 8
"""In bytes."""
KIND_SHIFT = 5
MOST_DIGESTS = 2**KIND_SHIFT - 1
NOT_EXPORTED = b"\0"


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
        self._highest_id = json.dumps(highest_id)
        self._columns: list[str] = sorted(admin.import_fields)
        self._key: list[str] = sorted(admin.import_key)
        self._json = {f.name for f in admin.opts.fields if isinstance(f, JSONField)}
        context = repr((admin.opts.label_lower, self._columns, self._key, scope, current_tenant()))
        secrets = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
        self._digesters = [Digester(secret, context) for secret in secrets]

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
        parts = (map(json.dumps, map(to_cell, values[name])) for name in self._key)
        keys = zip(repeat(self._highest_id), *parts, strict=False)
        bodies = map(b"".join, zip(*slots, map(str.encode, map(",".join, keys)), strict=False))
        return [PREFIX + urlsafe_b64encode(sign(b) + b).decode().rstrip("=") for b in bodies]

    def read(self, cell: Any) -> Mark | None:
        """Return what a mark says, or None if it is damaged or was not written for this admin."""
        with suppress(ValueError):
            data = urlsafe_b64decode(f"{str(cell).removeprefix(PREFIX)}==")
            for digester in self._digesters:
                if compare_digest(data[:SIGNATURE], digester.signature(data[SIGNATURE:])):
                    return self._parse(data[SIGNATURE:], digester)
        return None

    def _slots(self, column: str, values: Sequence[Any]) -> Iterator[bytes]:
        """Yield for each value a byte with its kind and its number of digests, and then those."""
        digest, known = self._digesters[0].digest, dict[Any, bytes]()
        for value in [self.as_cell(column, v) for v in values] if column in self._json else values:
            if (slot := known.get(text := to_cell(value))) is None:
                kind, texts = spellings(value)
                head = kind << KIND_SHIFT | len(texts := texts[:MOST_DIGESTS])
                slot = known[text] = b"".join([head.to_bytes(), *map(digest, texts)])
            yield slot

    def _parse(self, body: bytes, digester: Digester) -> Mark:
        cells, start = {}, 0
        for name in self._columns:
            head, start = body[start], start + 1
            if size := (head & MOST_DIGESTS) * DIGEST:
                kind = Kind(head >> KIND_SHIFT)
                cells[name] = Exported(kind, body[start : start + size], digester)
                start += size
        highest_id, *key = json.loads(b"[%s]" % body[start:])
        return Mark(dict(zip(self._key, key, strict=True)), cells, highest_id)
