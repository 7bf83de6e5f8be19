"""Decides which records go into a chunk, and hands them out a piece at a time.

A large chunk is written in pieces, and can end after any of them. So when items suddenly turn
slow, a stop, the progress and other writers wait for one piece, and not for all that was planned.
"""

import math
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from django.db.models import Model

from batchmeta.engine.chunks.atomic import SizeLimit
from batchmeta.engine.chunks.memory import ChunkMemory
from batchmeta.engine.chunks.piece import Piece
from batchmeta.engine.chunks.plan import ChunkPlan
from batchmeta.engine.chunks.reader import ChunkReader
from batchmeta.engine.chunks.sizing import FIRST_SIZE, LARGEST_SIZE, LATE_SECONDS, ChunkSizer
from batchmeta.engine.step import StepState
from batchmeta.writers.reporting import is_reporting_writer

BULK_PIECE = 5000
"""The records of a piece for which none of the site's code runs."""


class Feed:
    """The pieces of a step's chunks. A given `chunk_size` is one piece, if memory allows."""

    def __init__(
        self, plan: ChunkPlan, state: StepState, reader: ChunkReader, *, locks_rows: bool
    ) -> None:
        self._plan, self._state, self._reader = plan, state, reader
        self._controls = state.session.controls
        # Neither a test nor the rows that are written may depend on how fast the machine is.
        is_fixed = plan.links_items or not self._controls.waits_in_real_time
        self._given = plan.chunk_size or (FIRST_SIZE if is_fixed else None)
        bulk = LARGEST_SIZE if plan.only_writes_files else BULK_PIECE
        self._piece_size = self._given or (FIRST_SIZE if plan.runs_code_for_each_item else bulk)
        # A preview learns a chunk's keys once that has ended, and has no commit to save.
        self._is_preview = bool(state.session.preview)
        self._sizer = ChunkSizer(self._piece_size if self._is_preview else LARGEST_SIZE)
        has_savepoints = state.session.repository.transactions.has_savepoints
        # Locked rows are those of a live table, whose users wait for each chunk.
        is_capped = plan.has_own_writer or plan.throttle or locks_rows
        if is_capped or not (has_savepoints or plan.only_writes_files):
            self._sizer.stop_growing()
        self._may_be_long = has_savepoints and not self._is_preview
        self._limit = SizeLimit(plan.reader, state.totals.record_count) if plan.atomic else None
        self._ahead: deque[Piece] = deque()
        """What has been read, and is in no chunk yet."""
        self._memory = ChunkMemory()
        self._taken = 0
        self._began = 0.0
        self._may_end_early = True
        self._read_error: Exception | None = None
        """What `read_ahead` has met, which is raised when the step gets there."""

    @property
    def exhausted(self) -> bool:
        """Whether every record has been handed out."""
        return self._reader.exhausted and not self._ahead

    @property
    def is_long(self) -> bool:
        """Whether the chunk that has begun has to go on past what memory holds."""
        # Up to the usual size, memory ends a chunk. Whoever asks for more may count on it.
        is_cut = self._memory.is_full and (self._plan.chunk_size or 0) > FIRST_SIZE
        return self._may_be_long and (self._plan.atomic or is_cut)

    @property
    def may_read_ahead(self) -> bool:
        """Whether the one database writer gets the items as they are read, from a local file."""
        plan = self._plan
        is_direct = not plan.has_job_code and sum(map(is_reporting_writer, plan.writers)) == 1
        return is_direct and plan.reads_local_file and not (self._given or plan.retry)

    def begin_chunk(self) -> bool:
        """Read what is to be read with no transaction open. Say whether there is any record."""
        self._began, self._taken, self._memory = time.monotonic(), 0, ChunkMemory()
        self._may_end_early = True
        if not self._ahead:
            with self._state.restoring_contexts() as has_changed:
                self._read_ahead()
                # The contexts would run ahead of the position if a piece were left for later.
                self._may_end_early = not has_changed()
        if not self._may_end_early:
            self._sizer.stop_growing()
        return bool(self._ahead)

    def next_piece(self) -> Piece | None:
        """Return another piece for the chunk, or None once that is complete."""
        if self._taken and self._is_complete():
            return None
        if not self._ahead and self._plan.reads_local_file and self._has_room(self._taken):
            self._take(self._size - self._taken)
        return self._hand_out() if self._ahead else None

    def read_ahead(self) -> Sequence[Any] | None:
        """Return the next piece's items while one is being written. It may be the next chunk's."""
        if not (self._ahead or self._read_error or self._reader.exhausted or self._memory.is_full):
            left = 0 if self._plan.atomic or self._is_preview else self._size - self._taken
            try:
                self._take(left if left > 0 else self._size)
            except Exception as error:
                self._read_error = error
            except BaseException:
                self._reader.rewind()
                raise
        return self._ahead[0].items if self._ahead else None

    def pieces_of_long_chunk(self) -> Iterator[Piece]:
        """Yield the chunk's pieces, each of which is sized as a chunk would be."""
        left = sys.maxsize if self._plan.atomic else self._size
        is_local = self._plan.reads_local_file
        while self._ahead:
            records = self._ahead[0].record_count
            yield self._hand_out()
            self._sizer.note(records, time.monotonic() - self._began)
            self._began, self._memory, left = time.monotonic(), ChunkMemory(), left - records
            if left and not (self._ahead or self._reader.exhausted):
                with nullcontext() if is_local else self._state.outside_transaction():
                    self._take(min(left, self._size))

    def end_chunk(self) -> None:
        """Note that the chunk has committed."""
        self._sizer.note(self._taken, time.monotonic() - self._began)

    @property
    def _size(self) -> int:
        return self._given or self._sizer.size

    @property
    def _deadline(self) -> float:
        return math.inf if self._given else self._began + LATE_SECONDS

    def _hand_out(self) -> Piece:
        piece = self._ahead.popleft()
        self._taken += piece.record_count
        if self._limit:
            self._limit.add(piece.record_count, piece.progress)
        return piece

    def _is_complete(self) -> bool:
        is_due = self._is_preview or self._controls.halted or time.monotonic() > self._deadline
        return self._may_end_early and (self._taken >= self._size or is_due)

    def _has_room(self, records: int) -> bool:
        is_full = records >= self._size or self._memory.is_full
        return not (is_full or self._reader.exhausted or time.monotonic() > self._deadline)

    def _read_ahead(self) -> None:
        """Read the chunk's records, as that may be slow. Of a local file, read only one piece."""
        records = self._read(self._size)
        while not self._plan.reads_local_file and self._has_room(records):
            records += self._read(self._size - records)

    def _read(self, most: int) -> int:
        def read() -> int:
            with self._state.restoring_contexts(), self._state.outside_transaction():
                return self._take(most)

        if not getattr(self._plan.reader, "reopens", True):
            return read()
        return self._state.despite_contention(read, self._reader.rewind)

    def _take(self, most: int) -> int:
        if error := self._read_error:
            self._read_error = None
            raise error
        piece = self._reader.take(min(most, self._piece_size), self._memory, self._deadline)
        if piece.record_count:
            self._ahead.append(piece)
        if self._plan.processor and piece.lines and isinstance(piece.items[0], Model):
            # The processor may save it, so it must not wait long after it has been read.
            self._sizer.stop_growing()
        return piece.record_count
