"""The read phase: fills chunks from a reader, through its errors."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, repeat
from typing import Any, cast

from batchmeta.engine.chunk_memory import ChunkMemory
from batchmeta.engine.fault_policy import Entry, FaultPolicy
from batchmeta.engine.snapshots import clone
from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers import Position, Reader
from batchmeta.readers.base import BlockReader, reads_blocks


class ChunkReader:
    """Takes a step's chunks from its reader, and retries or skips what cannot be read."""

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
        """Return the next `size` records: fewer at the end, or if they take too much memory."""
        entries: list[Entry] = []
        failures, memory = 0, ChunkMemory()
        in_blocks = reads_blocks(self._reader)
        while len(entries) < size and not memory.is_full:
            try:
                if in_blocks and self._items:
                    if block := self._block(size - len(entries), memory):
                        entries += block
                        continue
                    in_blocks = False
                item = next(self._open() if self._items is None else self._items)
            except StopIteration:
                self.exhausted = True
                break
            except Exception as error:
                # A generator that raised would now pass for finished.
                self._items, in_blocks = None, False
                failures += 1
                if self._retries(error, failures):
                    continue
                entries.append(self._skip(error))
            else:
                entries.append(self._entry(item))
            failures = 0
            memory.add(entries[-1].item)
            if self._fault_policy.enabled:
                self._mark()
        if entries and not self._fault_policy.enabled:
            self._mark()
        return entries

    def progress(self) -> float | None:
        """Return the share of the source that has been read, if the reader knows it."""
        share = getattr(self._reader, "progress", lambda: None)()
        return None if share is None else min(float(share), 1.0)

    def close(self) -> None:
        """Release the iterator and the reader."""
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

    def _block(self, size: int, memory: ChunkMemory) -> list[Entry]:
        block = cast(BlockReader, self._reader).read_block(size)
        if not (block and block.items):
            return []
        self._mark()
        memory.bytes += block.size
        self._records += len(block.items) - 1
        last = self._entry(block.items[-1])
        first_line = last.line - len(block.items) + 1
        return list(map(Entry, block.items, count(first_line), repeat(last.source)))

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
        # A reader that fails before it reaches the checkpoint gives its start as its position.
        # Going on from there would read everything again.
        sought = isinstance(error, ReadError) and self.position is not None
        unmoved = (None, self.position, None if sought else self._unread)
        with suppress(Exception):
            return self._opened and self._reader.position() not in unmoved
        return False
