"""The chunk loop."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from batchmeta import signals
from batchmeta.databases.postgresql.replicas import ReplicaThrottle
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.chunks import atomic, corrected_files, reader_checkpoint, write_back
from batchmeta.engine.chunks.fault_policy import FaultPolicy
from batchmeta.engine.chunks.feed import Feed
from batchmeta.engine.chunks.long_chunk import LongChunk
from batchmeta.engine.chunks.missing_rows import MissingRows
from batchmeta.engine.chunks.piece import Piece
from batchmeta.engine.chunks.plan import ChunkPlan
from batchmeta.engine.chunks.processor import BeginAgain, PieceProcessor
from batchmeta.engine.chunks.reader import ChunkReader
from batchmeta.engine.history import (
    FIELD_NAMES,
    FILES,
    INSERTS,
    OUTPUTS,
    OVER_LIMIT,
    POSITION,
    PROGRESS,
    READ_AS,
)
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import OutputError, SkipLimitExceeded
from batchmeta.readers.file import FileReader
from batchmeta.readers.grouped import GroupedReader
from batchmeta.readers.sources import give_hints, rereading_in_batches, table_of
from batchmeta.results.counters import Counters
from batchmeta.results.notes import WRITER_NOTES
from batchmeta.results.skips import NOTATION, Skipped, brief
from batchmeta.tables.item_columns import pick
from batchmeta.tables.skip_export import RULED_OUT
from batchmeta.writers.base import FileWriter, takes_columns
from batchmeta.writers.blind_inserts import BlindInserts
from batchmeta.writers.inference import Inference
from batchmeta.writers.step import StepWrites

OVER_LIMIT_KEPT = 200


class ChunkLoop:
    """Runs a chunked step: reads a chunk, commits it with its checkpoint, and goes on."""

    def __init__(self, plan: ChunkPlan, state: StepState, emit: Callable[..., None]) -> None:
        self._plan = plan
        self._state = state
        self._session = session = state.session
        self._emit = partial(emit, step=state.step)

        files = [writer for writer in plan.writers if isinstance(writer, FileWriter)]
        self._files = [] if session.dry_run else files
        self._files_are_ahead = False
        """Whether the output files hold items that have not committed."""
        self._writers = [writer for writer in plan.writers if not isinstance(writer, FileWriter)]
        preview = session.preview
        self._preview = preview.of_step(state.step.name, session.partition) if preview else None
        rows = plan.reader.reader if isinstance(plan.reader, GroupedReader) else plan.reader
        self._fault_policy = fault_policy = FaultPolicy(
            session,
            state.contention,
            plan.skip,
            plan.retry,
            skip_count=state.totals.skip_count,
            on_retry=partial(self._emit, signals.item_retried),
            unit=lambda: rows.unit if isinstance(rows, FileReader) else "line",
            preview=self._preview,
            atomic=plan.atomic,
        )
        give_hints(plan.reader, plan.hints)
        source = corrected_files.reader_of_new_rows(plan.reader, self._writers, state)
        position = reader_checkpoint.stored_position(state.checkpoint)
        self._reader = ChunkReader(source, position, state.totals.record_count, fault_policy)
        self._locks_rows = write_back.needs_locks(plan.reader, self._writers)
        self._feed = Feed(plan, state, self._reader, locks_rows=self._locks_rows)
        self._writes = StepWrites(
            notes=copy.deepcopy(state.checkpoint.get(WRITER_NOTES, {})),
            room=self._preview.room if self._preview else Counter(),
            table=table_of(plan.reader),
            inference=Inference(rereading_in_batches(rows), isinstance(rows, FileReader)),
            reads_quotes=hasattr(plan.reader, "quotechar")
            or not isinstance(plan.reader, FileReader),
            header=lambda: getattr(getattr(plan.reader, "rows", plan.reader), "header", None),
            expects_point=lambda: isinstance(rows, FileReader) and rows.expects_point,
            key_log=self._preview.key_log if self._preview else None,
            read_ahead=self._feed.read_ahead if self._feed.may_read_ahead else None,
            checks_constraints=fault_policy.enabled,
            journal=state.add_to_journal,
            has_written=bool(state.totals.write_count),
            blind_inserts=BlindInserts(
                watches=bool(table_of(plan.reader)) or READ_AS in state.checkpoint
            ),
        )
        self._missing = MissingRows.of(self._writers, state, self._writes, self._preview)
        self._processor = partial(
            PieceProcessor,
            processor=write_back.passing_over_gone(plan.processor)
            if self._locks_rows
            else plan.processor,
            writers=self._writers,
            step=self._writes,
            fault_policy=fault_policy,
            transactions=session.repository.transactions,
            restoring_contexts=state.restoring_contexts,
        )

    def run(self) -> None:
        """Run the step from its checkpoint until it has completed."""
        if self._plan.atomic:
            atomic.require_one_transaction(self._plan, self._session.repository.transactions)
        reader_checkpoint.require_same_basis(self._plan.reader, self._state.checkpoint)
        with ExitStack() as stack:
            stack.callback(self._reader.close)
            stack.enter_context(self._writes.as_current())
            for file in self._files:
                stack.callback(self._close_file, file)
            self._open_files()
            self._state.report_progress()
            try:
                self._chunks()
            except Exception as error:
                self._note_failure(error)
                raise
            if self._plan.exit_code:
                self._state.step.exit_code = self._plan.exit_code(self._state.outcome())
            outputs = [*filter(None, [file.prepare() for file in self._files])]
            ending = Advance(checkpoint=self._notes() | ({OUTPUTS: outputs} if outputs else {}))
            self._state.commit_despite_contention(ending, completes=True, fenced=self._publish)
            self._reader.finished()

    def _chunks(self) -> None:
        if self._missing:
            self._missing.list_present()
        while self._chunk():
            self._throttle()
            self._session.check_stop()
        if self._missing:
            self._missing.remove(self._commit_removal)

    def _commit_removal(self, work: Callable[[], Counters]) -> None:
        self._session.check_stop()
        self._emit(signals.before_chunk)
        commit = partial(self._state.commit, lambda: Advance(work() + Counters(commit_count=1)))
        self._state.despite_contention(commit)
        self._emit(signals.after_chunk)
        self._throttle()

    def _note_failure(self, error: Exception) -> None:
        plan, notes = self._plan, self._state.failure_notes
        if isinstance(error, SkipLimitExceeded) and not plan.atomic:
            latest = self._fault_policy.uncommitted[-OVER_LIMIT_KEPT:]
            notes[OVER_LIMIT] = [brief(skip) for skip in sorted(latest, key=lambda s: s.line)]
        if self._writes.table and not plan.processor and len(plan.writers) == 1:
            notes[FIELD_NAMES] = getattr(plan.writers[0], "field_names", [])

    def _chunk(self) -> bool:
        """Commit one chunk, and say whether there may be another."""
        with self._state.restoring_contexts():
            has_records = self._feed.begin_chunk()
            # Checked again, since some settings are known only once the source is open.
            reader_checkpoint.require_same_basis(self._plan.reader, self._state.checkpoint)
            if not has_records:
                return False
            self._emit(signals.before_chunk)
            if self._feed.is_long:
                self._long_chunk()
            else:
                self._short_chunk()
        return not self._feed.exhausted

    def _short_chunk(self) -> None:
        """Commit a chunk whose pieces stay in memory, to be written again after contention."""
        chunk: list[PieceProcessor] = []
        self._state.despite_contention(
            partial(self._commit, chunk), partial(self._start_over, chunk)
        )
        self._feed.end_chunk()
        skips: list[Skipped] = []
        for piece in (processor.piece for processor in chunk):
            skips += piece.skips()
            if self._preview:
                self._preview.add(piece.changes.values(), piece.skips())
                self._preview.key_log.add(piece.written_keys())
        self._fault_policy.settle(skips)
        self._after_commit(skips)

    def _long_chunk(self) -> None:
        written = (
            (piece, self._write_piece(self._processor_of(piece), in_savepoint=True))
            for piece in self._feed.pieces_of_long_chunk()
        )
        with closing(
            LongChunk(self._plan, self._state, self._fault_policy, self._missing)
        ) as chunk:
            chunk.commit(written, self._checkpoint, self._notation)
            self._after_commit(chunk.skips())

    def _after_commit(self, skips: Iterable[Skipped]) -> None:
        self._files_are_ahead = False
        for file in self._files:
            file.committed()
        self._state.report_progress()
        for skip in skips:
            self._emit(signals.item_skipped, skip=skip)
        self._emit(signals.after_chunk)

    def _commit(self, chunk: list[PieceProcessor]) -> None:
        while True:
            with suppress(BeginAgain), self._state.restoring_contexts():
                return self._state.commit(partial(self._write_chunk, chunk))

    def _start_over(self, chunk: list[PieceProcessor]) -> None:
        for processor in reversed(chunk):
            processor.start_over()
        self._reader.rewind()
        if self._files_are_ahead:
            self._open_files()

    def _write_chunk(self, chunk: list[PieceProcessor]) -> Advance:
        """Write the pieces that an earlier try has left in `chunk`, and add others that fit."""
        counters, skips = Counters(commit_count=1), list[Skipped]()
        for index, processor in enumerate(self._processors(chunk)):
            counters += self._write_piece(processor, in_savepoint=index > 0)
            skips += processor.piece.skips()
        return Advance(counters, self._checkpoint(chunk[-1].piece), skips)

    def _processors(self, chunk: list[PieceProcessor]) -> Iterator[PieceProcessor]:
        yield from chunk
        while piece := self._feed.next_piece():
            chunk.append(self._processor_of(piece))
            yield chunk[-1]

    def _processor_of(self, piece: Piece) -> PieceProcessor:
        piece.items = self._writes.note_read(piece.items, by_job_code=self._plan.has_job_code)
        piece.cells = self._writes.cells
        return self._processor(piece, row_locks=self._row_locks(piece))

    def _row_locks(self, piece: Piece) -> write_back.RowLocks | None:
        if not self._locks_rows:
            return None
        # Without savepoints, what a processor wrote for a stale row could not be undone.
        can_wait = self._plan.processor and self._session.repository.transactions.has_savepoints
        return write_back.RowLocks(self._plan.reader, piece, first=not can_wait)

    def _write_piece(self, processor: PieceProcessor, *, in_savepoint: bool) -> Counters:
        counters = self._process_in_savepoint(processor) if in_savepoint else processor.process()
        piece = processor.piece
        if self._missing:
            self._missing.note_named(piece)
        written = piece.survivors(piece.places)
        self._files_are_ahead = bool(self._files)
        if self._files and written:
            items: Any = pick(piece.outputs, written)
            for file in self._files:
                if takes_columns(file):
                    file.write_columns(items)
                else:
                    file(list(items))
        skipped = Counter(skip.phase for skip in piece.skipped.values())
        return counters + Counters(
            read_count=len(piece.places),
            write_count=len(written),
            filter_count=len(piece.places) - len(piece.skipped) - len(written),
            read_skip_count=len(piece.unreadable),
            process_skip_count=skipped["process"],
            write_skip_count=skipped["write"],
        )

    def _process_in_savepoint(self, processor: PieceProcessor) -> Counters:
        savepoint = self._session.repository.transactions.savepoint
        while True:
            with suppress(BeginAgain), self._state.restoring_contexts(), savepoint():
                return processor.process()

    def _checkpoint(self, last: Piece) -> dict[str, Any]:
        checkpoint = reader_checkpoint.store(self._plan.reader, last.position)
        if last.progress is not None:
            checkpoint[PROGRESS] = last.progress
        checkpoint |= self._notes()
        if self._files:
            checkpoint[FILES] = [file.position() for file in self._files]
        return checkpoint

    def _notes(self) -> dict[str, Any]:
        """Return the checkpoint's entries for the step's notes and for what it has inferred."""
        self._writes.set_notices("reader", getattr(self._plan.reader, "notices", ()))
        notes = {WRITER_NOTES: copy.deepcopy(self._writes.notes)} if self._writes.notes else {}
        inserts = {INSERTS: True} if self._writes.blind_inserts.found else {}
        return notes | inserts | self._notation()

    def _notation(self) -> dict[str, Any]:
        """Return the checkpoint's entry that a download of skipped rows needs."""
        if self._writes.table and (found := self._writes.inference.for_download):
            return {NOTATION: self._state.checkpoint.get(NOTATION, {}) | {RULED_OUT: found}}
        return {}

    def _open_files(self) -> None:
        """Have each file hold what is committed, and no more."""
        state, execution = self._state, self._session.execution
        resumed = POSITION in state.checkpoint
        positions = state.checkpoint.get(FILES, []) if resumed else [None] * len(self._files)
        if len(positions) != len(self._files) and not self._session.dry_run:
            raise OutputError(
                f"The checkpoint is of {len(positions)} output files, but the step now has "
                f"{len(self._files)}. Restore its writers to resume, or start a new instance.",
                advises_new_instance=True,
            )
        paths = Counter(
            f.path.resolve() if isinstance(f.path, Path) else f.path for f in self._files
        )
        if shared := [path for path, writers in paths.items() if writers > 1]:
            raise OutputError(f"Two writers of the step write to {shared[0]}.")
        first_row = (state.earlier or [state.row])[0]
        token = f"{execution.instance.key[:8]}-{first_row.id}"
        for file, position in zip(self._files, positions, strict=False):
            # The step row's id, because all attempts of a partition share one execution.
            file.open(position, instance=token, execution=state.row.id)

    def _close_file(self, file: FileWriter) -> None:
        file.close(completed=self._state.row.status == BatchStatus.COMPLETED)

    def _publish(self) -> None:
        for file in self._files:
            file.publish()

    def _throttle(self) -> None:
        if isinstance(self._plan.throttle, ReplicaThrottle):
            for seconds in () if self._session.dry_run else self._plan.throttle.pauses():
                self._session.wait(seconds)
                self._session.check_stop()
        elif callable(self._plan.throttle):
            self._plan.throttle()
        elif self._plan.throttle and not self._session.dry_run:
            self._session.wait(self._plan.throttle)
