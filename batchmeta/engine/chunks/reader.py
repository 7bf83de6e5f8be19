"""The read phase: fills pieces from a reader, through its errors."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, cast

from batchmeta.engine.chunks.fault_policy import FaultPolicy
from batchmeta.engine.chunks.memory import ChunkMemory
from batchmeta.engine.chunks.piece import FailedItem, Piece
from batchmeta.engine.snapshots import clone
from batchmeta.exceptions import InputError, ReadError
from batchmeta.logs import logger
from batchmeta.readers import Position, QuerySetReader, Reader
from batchmeta.readers.base import BlockReader, reads_blocks
from batchmeta.results.skips import Skipped
from batchmeta.tables.item_columns import join

BLOCK_RECORDS = 1000
FIRST_PAUSE = 8
"""How many records to read singly after the reader declines a block. It doubles each time."""


class ChunkReader:
    """Takes a step's records from its reader, and retries or skips what cannot be read."""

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
        self._unfinished: tuple[Piece, Position | None, int] | None = None
        """The piece that is being filled, with the position and the count before it."""

    def take(
        self, size: int, memory: ChunkMemory | None = None, deadline: float = math.inf
    ) -> Piece:
        """Return the next `size` records: fewer at the end, or once `memory` is full.

        Past the monotonic `deadline`, it goes no further than a block's worth.
        """
        if isinstance(self._reader, QuerySetReader):
            self._reader.begin_chunk(size)
        piece = Piece()
        self._unfinished = piece, self.position, self._records
        self._fill(piece, size, memory or ChunkMemory(), deadline)
        if piece.record_count:
            if not self._fault_policy.enabled:
                self._mark()
            piece.position, piece.progress = self.position, self.progress()
        self._unfinished = None
        return piece

    def rewind(self) -> None:
        """If `take` has raised, have the next call begin where that one did."""
        if self._unfinished:
            piece, self.position, self._records = self._unfinished
            for skip in piece.skips():
                self._fault_policy.forget(skip)
            self._items, self._unfinished = None, None
            self._opened = self.exhausted = False

    def _fill(self, piece: Piece, size: int, memory: ChunkMemory, deadline: float) -> None:
        failures, least = 0, self._records + BLOCK_RECORDS
        parts: list[Sequence[Any]] = []
        singles: list[Any] = []
        in_blocks, end = reads_blocks(self._reader), self._records + size
        next_block_at, pause = 0, FIRST_PAUSE
        while self._records < end and not memory.is_full:
            if self._records >= least and time.monotonic() > deadline:
                break
            try:
                if in_blocks and self._items and self._records >= next_block_at:
                    if items := self._block(min(end - self._records, BLOCK_RECORDS), piece, memory):
                        parts += singles, items
                        singles, pause = [], FIRST_PAUSE
                        continue
                    next_block_at, pause = self._records + pause, pause * 2
                item = next(self._open() if self._items is None else self._items)
            except StopIteration:
                self.exhausted = True
                break
            except Exception as error:
                # A generator that has raised yields nothing more, so it is opened again.
                self._items = None
                failures += 1
                if self._retries(error, failures):
                    continue
                item = error.item if isinstance(error, ReadError) else None
                piece.unreadable.append((len(piece.lines), self._skip(error, item)))
            else:
                line, source = self._count()
                singles.append(item)
                piece.lines.append(line)
                piece.sources.append(source)
            failures = 0
            memory.add(item)
            if self._fault_policy.enabled:
                self._mark()
        piece.items = join([*filter(None, [*parts, singles])])

    def progress(self) -> float | None:
        """Return the share of the source that has been handed on, if the reader knows it."""
        share = getattr(self._reader, "progress", lambda: None)()
        return None if share is None else min(float(share), 1.0)

    def close(self) -> None:
        """Release the iterator and the reader."""
        for resource in (self._items, self._reader):
            getattr(resource, "close", lambda: None)()

    def finished(self) -> None:
        """Tell the reader that the step has completed. Its failure cannot undo that."""
        try:
            getattr(self._reader, "finished", lambda position: None)(self.position)
        except Exception:
            logger.exception("The reader could not clean up after its step had completed")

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

    def _count(self, records: int = 1) -> tuple[int, str | None]:
        """Count records as taken. Return the line and the source of the last."""
        self._records += records
        line = getattr(self._reader, "line", None)
        if not isinstance(line, int):
            return self._records, None
        return line, getattr(self._reader, "source", None) or ""

    def _block(self, size: int, piece: Piece, memory: ChunkMemory) -> Sequence[Any]:
        block = cast(BlockReader, self._reader).read_block(size)
        if not (block and (count := len(block.items))):
            return ()
        self._mark()
        memory.bytes += block.size
        last, source = self._count(count)
        piece.lines += block.lines or range(last - count + 1, last + 1)
        piece.sources += [source] * count
        return block.items

    def _retries(self, error: Exception, failures: int) -> bool:
        hopeless = isinstance(error, ReadError) or not getattr(self._reader, "reopens", True)
        return not hopeless and self._fault_policy.retries("read", error, failures)

    def _skip(self, error: Exception, item: Any) -> Skipped:
        if not (self._fault_policy.enabled and self._moved_on(error)):
            raise error
        return self._fault_policy.skip("read", error, FailedItem(item, *self._count()))

    def _moved_on(self, error: Exception) -> bool:
        # A reader that fails before it reaches the checkpoint gives its start as its position.
        # Going on from there would read everything again.
        sought = isinstance(error, ReadError) and self.position is not None
        unmoved = (None, self.position, None if sought else self._unread)
        with suppress(Exception):
            return self._opened and self._reader.position() not in unmoved
        return False
