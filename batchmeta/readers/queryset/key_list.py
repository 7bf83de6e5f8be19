"""`KeyList`: the keys of a queryset's rows in their order, as they were at one moment."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self
from uuid import uuid4

from django.conf import settings
from django.core.files import File as DjangoFile
from django.db import connections

from batchmeta import conf
from batchmeta.conf import DATABASE_STORAGE
from batchmeta.databases.read_only import is_held
from batchmeta.exceptions import InputChanged
from batchmeta.files import KEY_LISTS, File
from batchmeta.utils.batches import batched

ENTRIES_PER_LINE = 1000
MAX_IN_MEMORY = 1 << 20


@dataclass
class KeyList:
    """JSON values in a temporary file. Once it is stored, any worker can open it by its name."""

    name: str
    length: int
    stream: IO[bytes]

    @classmethod
    def of(cls, entries: Iterable[Any]) -> Self:
        """Write the entries down, without using the database."""
        stream = SpooledTemporaryFile(MAX_IN_MEMORY, dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        length = 0
        try:
            for line in batched(entries, ENTRIES_PER_LINE):
                stream.write(f"{json.dumps(line, separators=(',', ':'))}\n".encode())
                length += len(line)
        except BaseException:
            stream.close()
            raise
        return cls(f"{KEY_LISTS}/{uuid4().hex}/keys.jsonl", length, stream)

    @classmethod
    def open(cls, name: str, length: int) -> Self:
        """Return a list that was stored."""
        try:
            return cls(name, length, File(name, DATABASE_STORAGE).open())
        except FileNotFoundError:
            raise InputChanged(
                f"The list of the rows that the step reads, {name}, has been deleted. "
                "Start a new instance."
            ) from None

    def store(self) -> None:
        """Keep it beside the history."""
        self.stream.seek(0)
        if _may_write():
            File(self.name, DATABASE_STORAGE).backend.save(self.name, DjangoFile(self.stream))

    @staticmethod
    def delete(name: str) -> None:
        """Delete a stored list."""
        if _may_write():
            File(name, DATABASE_STORAGE).backend.delete(name)

    def entries(self, start: int) -> Iterator[Any]:
        """Yield the entries from the index `start` on."""
        self.stream.seek(0)
        lines, rest = divmod(start, ENTRIES_PER_LINE)
        remaining = map(json.loads, islice(self.stream, lines, None))
        yield from islice(chain.from_iterable(remaining), rest, None)


def _may_write() -> bool:
    """A preview may not, and does not need to: it never resumes."""
    return not is_held(connections[conf.get().DATABASE])
