"""The read phase: fills chunks from a reader, through its errors."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, repeat
from typing import Any

from batchmeta.engine.fault_policy import Entry, FaultPolicy
from batchmeta.engine.snapshots import clone
from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers import CsvReader, Position, Reader


class ChunkReader:
    def __init__(
        self,
        reader: Reader[Any],
        position: Position | None,
        records: int,
        fault_policy: FaultPolicy,
    ) -> None:
        self.position = position
        """Just after the last record handed on, be it an item or a read skip."""
        self.exhausted = False
        self._reader = reader
        self._records = records
        self._fault_policy = fault_policy
        self._items: Iterator[Any] | None = None
        self._opened = False
        self._unread: Position | None = None
        """What the reader gives as its position before it has read anything."""

    def take(self, size: int) -> list[Entry]:
        entries: list[Entry] = []
        failures = 0
        # A subclass or a wrapper may change the items, so it is asked for each in turn.
        blocks = self._reader if type(self._reader) is CsvReader else None
        while len(entries) < size:
            try:
                if blocks and self._items:
                    if block := self._block(blocks, size - len(entries)):
                        entries += block
                        continue
                    blocks = None
                item = next(self._open() if self._items is None else self._items)
            except StopIteration:
                self.exhausted = True
                break
            except Exception as error:
                # A generator that raised would now pass for finished.
                self._items = blocks = None
                failures += 1
                if self._retries(error, failures):
                    continue
                entries.append(self._skip(error))
            else:
                entries.append(self._entry(item))
            failures = 0
            if self._fault_policy.enabled:
                self._mark()
        if entries and not self._fault_policy.enabled:
            self._mark()
        return entries

    def progress(self) -> float | None:
        share = getattr(self._reader, "progress", lambda: None)()
        return None if share is None else min(float(share), 1.0)

    def close(self) -> None:
        for resource in (self._items, self._reader):
            getattr(resource, "close", lambda: None)()

    def _open(self) -> Iterator[Any]:
        self._items = iter(self._reader.read(clone(self.position)))
        if not self._opened:
            self._opened = True
            # A reader need not have a position before its first item.
            with suppress(Exception):
                self._unread = clone(self._reader.position())
        return self._items

    def _mark(self) -> None:
        self.position, self._unread = clone(self._reader.position()), None
        if self.position is None:
            name = type(self._reader).__name__
            raise InputError(f"{name}.position() gave None, which would mean the beginning.")

    def _entry(self, item: Any) -> Entry:
        self._records += 1
        line = getattr(self._reader, "line", None)
        if not isinstance(line, int):
            return Entry(item, self._records, None)
        return Entry(item, line, getattr(self._reader, "source", None) or "")

    def _block(self, reader: CsvReader, size: int) -> list[Entry]:
        if not (items := reader.read_block(size)):
            return []
        self._mark()
        self._records += len(items)
        first = (reader.line or 0) - len(items) + 1
        return list(map(Entry, items, count(first), repeat(reader.source)))

    def _retries(self, error: Exception, failures: int) -> bool:
        hopeless = isinstance(error, ReadError) or not getattr(self._reader, "reopens", True)
        return not hopeless and self._fault_policy.retries("read", error, failures)

    def _skip(self, error: Exception) -> Entry:
        if not (self._fault_policy.enabled and self._moved_on(error)):
            raise error
        entry = self._entry(error.item if isinstance(error, ReadError) else None)
        self._fault_policy.skip("read", error, entry)
        return entry

    def _moved_on(self, error: Exception) -> bool:
        # A reader that fails before it has sought the checkpoint still stands at its beginning.
        # To take that for a move would read everything again.
        sought = isinstance(error, ReadError) and self.position is not None
        unmoved = (None, self.position, None if sought else self._unread)
        with suppress(Exception):
            return self._opened and self._reader.position() not in unmoved
        return False
