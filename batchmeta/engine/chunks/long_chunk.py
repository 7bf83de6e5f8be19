"""A chunk that is too long to be kept in memory: all of an atomic step, or a huge `chunk_size`.

Its pieces are read inside the transaction, and let go once they are written.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

from batchmeta.databases.long_write import LongWrite
from batchmeta.engine.chunks.atomic import refusing_other_databases
from batchmeta.engine.chunks.fault_policy import FaultPolicy
from batchmeta.engine.chunks.missing_rows import MissingRows
from batchmeta.engine.chunks.piece import Piece
from batchmeta.engine.chunks.plan import ChunkPlan
from batchmeta.engine.session import CallAgain
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import BadItems, Stopped
from batchmeta.results.counters import Counters
from batchmeta.results.skips import Skipped
from batchmeta.utils import text

SKIPS_IN_MEMORY = 100_000
"""In bytes."""

Written = Iterable[tuple[Piece, Counters]]
Checkpoint = dict[str, Any]


class LongChunk:
    """Commits pieces in one transaction, while others can follow its progress and stop it."""

    def __init__(
        self,
        plan: ChunkPlan,
        state: StepState,
        fault_policy: FaultPolicy,
        missing: MissingRows | None,
    ) -> None:
        self._missing = missing if plan.atomic else None
        self._plan, self._state, self._fault_policy = plan, state, fault_policy
        self._transactions = state.session.repository.transactions
        self._counters = Counters()
        self._spool = SpooledTemporaryFile(SKIPS_IN_MEMORY)  # noqa: SIM115

    def commit(
        self,
        written: Written,
        checkpoint: Callable[[Piece], Checkpoint],
        notes: Callable[[], Checkpoint],
    ) -> None:
        """Go through `written`, which writes each piece as it yields it, and commit them all."""
        state, before = self._state, self._state.row
        try:
            with ExitStack() as stack:
                stack.enter_context(state.restoring_contexts())
                long_write = stack.enter_context(LongWrite(self._transactions.owner))
                if self._plan.atomic:
                    stack.enter_context(self._transactions.history_only())
                    stack.enter_context(self._transactions.sealing())
                state.commit(lambda: self._write(written, checkpoint, long_write))
        except Exception as error:
            if state.row == before and not self._transactions.is_outage(error):
                self._call_again_after_contention(error)
                self._store_bad_items(notes())
            raise

    def skips(self) -> Iterator[Skipped]:
        """Yield what has been set aside, in the order of the source."""
        self._spool.seek(0)
        return (Skipped.from_stored(json.loads(line)) for line in self._spool)

    def close(self) -> None:
        """Delete the file of skipped items."""
        self._spool.close()

    def _write(
        self, written: Written, checkpoint: Callable[[Piece], Checkpoint], long_write: LongWrite
    ) -> Advance:
        state, is_atomic = self._state, self._plan.atomic
        long_write.report(state.session.controls.progress)
        with refusing_other_databases(self._transactions) if is_atomic else nullcontext():
            for piece, counters in written:
                self._add(piece, counters)
                state.report_progress(self._counters.record_count, piece.progress)
                self._keep_in_touch(long_write)
            if failure := self._fault_policy.postponed:
                raise self._bad_items(failure) from failure
            if self._missing:
                self._missing.remove(partial(self._remove, long_write), self._counters)
        rollbacks = state.session.rollbacks[state.step.name]
        counters = self._counters + Counters(commit_count=1, rollback_count=rollbacks)
        return Advance(counters, checkpoint(piece), self.skips())

    def _keep_in_touch(self, long_write: LongWrite) -> None:
        long_write.report(self._state.session.controls.progress)
        if long_write.is_asked_to_stop:
            raise Stopped
        self._state.session.check_stop()

    def _remove(self, long_write: LongWrite, work: Callable[[], Counters]) -> None:
        self._counters += work()
        self._keep_in_touch(long_write)

    def _add(self, piece: Piece, counters: Counters) -> None:
        self._counters += counters
        self._fault_policy.settle(skips := piece.skips())
        for skip in skips:
            self._spool.write(f"{json.dumps(skip.as_stored())}\n".encode())

    def _bad_items(self, failure: Exception) -> BadItems:
        count, skip = self._counters.skip_count, self._plan.skip
        allowed = f", of which {skip.limit:,} may be skipped" if skip and skip.limit else ""
        return BadItems(
            f"Nothing was written, because {count:,} of {self._counters.record_count:,} rows "
            f"failed{allowed}. {text.summarise(failure)}"
        )

    def _call_again_after_contention(self, error: Exception) -> None:
        state, rollbacks = self._state, self._state.session.rollbacks
        # Calling the function again need not give a generator anew, and the rest would commit.
        reopens = getattr(self._plan.reader, "reopens", True)
        if reopens and state.waits_after(error, rollbacks[state.step.name] + 1):
            rollbacks[state.step.name] += 1
            raise CallAgain from None

    def _store_bad_items(self, notes: Checkpoint) -> None:
        """Keep what an atomic step has found wrong, with counters that claim no written row."""
        found = self._counters
        if self._plan.atomic and found.skip_count:
            counters = Counters(
                read_count=found.process_skip_count + found.write_skip_count,
                read_skip_count=found.read_skip_count,
                process_skip_count=found.process_skip_count,
                write_skip_count=found.write_skip_count,
            )
            self._state.despite_contention(
                lambda: self._state.commit(lambda: Advance(counters, notes, self.skips()))
            )
