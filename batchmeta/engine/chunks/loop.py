"""The chunk loop."""

import copy
import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from batchmeta import signals
from batchmeta.definitions.policies import Retry, Skip
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.chunks import corrected_files, reader_checkpoint, write_back
from batchmeta.engine.chunks.chunk import Chunk
from batchmeta.engine.chunks.fault_policy import FaultPolicy
from batchmeta.engine.chunks.processor import BeginAgain, ChunkProcessor
from batchmeta.engine.chunks.reader import ChunkReader
from batchmeta.engine.history import (
    FIELD_NAMES,
    FILES,
    OUTPUTS,
    OVER_LIMIT,
    POSITION,
    PROGRESS,
)
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import OutputError, SkipLimitExceeded
from batchmeta.readers import Reader
from batchmeta.readers.file import FileReader, Hints
from batchmeta.readers.grouped import GroupedReader
from batchmeta.readers.sources import give_hints, rereading_in_batches, table_of
from batchmeta.results.counters import Counters
from batchmeta.results.notes import WRITER_NOTES
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import NOTATION, brief
from batchmeta.tables.item_columns import pick
from batchmeta.tables.skip_export import RULED_OUT
from batchmeta.writers.base import FileWriter, Writer, takes_columns
from batchmeta.writers.inference import Inference
from batchmeta.writers.reporting import is_reporting_writer
from batchmeta.writers.step import StepWrites

OVER_LIMIT_KEPT = 200


@dataclass(frozen=True)
class ChunkPlan:
    """The validated arguments of `run.chunks`."""

    reader: Reader[Any]
    processor: Callable[[Any], Any] | None
    writers: Sequence[Writer]
    chunk_size: int
    skip: Skip | None
    retry: Retry | None
    throttle: float | Callable[[], object] | None
    exit_code: Callable[[StepOutcome], str | None] | None

    def __post_init__(self) -> None:
        if not isinstance(self.chunk_size, int) or self.chunk_size < 1:
            raise ValueError(f"chunk_size must be at least 1, not {self.chunk_size!r}.")
        for writer in self.writers:
            require_plain_callable(writer, "A writer")
        if self.processor is not None:
            require_plain_callable(self.processor, "A processor")
        for policy, kind in ((self.skip, Skip), (self.retry, Retry)):
            if not (policy is None or isinstance(policy, kind)):
                raise TypeError(f"Expected {kind.__name__}(...), not {policy!r}.")
        if not (callable(self.throttle) or isinstance(self.throttle, int | float | None)):
            raise TypeError(f"throttle= takes seconds or a callable, not {self.throttle!r}.")

    @property
    def hints(self) -> Hints:
        """What the writers know about a table's rows, unless a processor stands between."""
        writers = [*filter(is_reporting_writer, self.writers)]
        if self.processor or not writers:
            return Hints()
        return Hints(
            fields=tuple(name for writer in writers for name in writer.field_names),
            null_values=frozenset.intersection(*(writer.null_values for writer in writers)),
        )

    @property
    def has_job_code(self) -> bool:
        """Whether the job's own code may stand between the reader and a `ModelWriter`."""
        others = (writer for writer in self.writers if not isinstance(writer, FileWriter))
        return any(self.processor or not is_reporting_writer(writer) for writer in others)


def require_plain_callable(function: object, role: str) -> None:
    """Refuse what would return without doing its work, which would then be counted as done."""
    if not callable(function):
        raise TypeError(f"{role} must be callable, not {function!r}.")
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise TypeError(f"{role} cannot be `async def` or a generator: nothing would run it.")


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
        self._fault_policy = fault_policy = FaultPolicy(
            session,
            state.contention,
            plan.skip,
            plan.retry,
            skip_count=state.totals.skip_count,
            on_retry=partial(self._emit, signals.item_retried),
            preview=self._preview,
        )
        give_hints(plan.reader, plan.hints)
        self._source = corrected_files.reader_of_new_rows(plan.reader, self._writers, state)
        self._reader = self._reader_at_checkpoint()
        self._locks_rows = write_back.needs_locks(plan.reader, self._writers)
        rows = plan.reader.reader if isinstance(plan.reader, GroupedReader) else plan.reader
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
        )
        self._processor = partial(
            ChunkProcessor,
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
        reader_checkpoint.require_same_basis(self._plan.reader, self._state.checkpoint)
        with ExitStack() as stack:
            stack.callback(lambda: self._reader.close())
            stack.enter_context(self._writes.as_current())
            for file in self._files:
                stack.callback(self._close_file, file)
            self._open_files()
            self._report()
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
        while self._chunk():
            self._throttle()
            self._session.check_stop()

    def _note_failure(self, error: Exception) -> None:
        plan, notes = self._plan, self._state.failure_notes
        if isinstance(error, SkipLimitExceeded):
            latest = self._fault_policy.uncommitted[-OVER_LIMIT_KEPT:]
            notes[OVER_LIMIT] = [brief(skip) for skip in sorted(latest, key=lambda s: s.line)]
        if self._writes.table and not plan.processor and len(plan.writers) == 1:
            notes[FIELD_NAMES] = getattr(plan.writers[0], "field_names", [])

    def _chunk(self) -> bool:
        """Commit one chunk, and say whether there may be another."""
        with self._state.restoring_contexts():
            if getattr(self._plan.reader, "reopens", True):
                chunk = self._state.despite_contention(self._read, self._read_again)
            else:
                chunk = self._read()
            # Checked again, since some settings are known only once the source is open.
            reader_checkpoint.require_same_basis(self._plan.reader, self._state.checkpoint)
            if not chunk.record_count:
                return False
            self._emit(signals.before_chunk)
            chunk.items = self._writes.note_read(chunk.items, by_job_code=self._plan.has_job_code)
            processor = self._processor(chunk, row_locks=self._row_locks(chunk))
            self._state.despite_contention(
                partial(self._commit, chunk, processor), partial(self._start_over, processor)
            )
        self._files_are_ahead = False
        self._fault_policy.uncommitted.clear()
        if self._preview:
            self._preview.add(chunk.changes.values(), chunk.skips())
            self._preview.key_log.add(chunk.written_keys())
        for file in self._files:
            file.committed()
        self._report()
        for skip in chunk.skips():
            self._emit(signals.item_skipped, skip=skip)
        self._emit(signals.after_chunk)
        return not self._reader.exhausted

    def _row_locks(self, chunk: Chunk) -> write_back.RowLocks | None:
        if not self._locks_rows:
            return None
        # Without savepoints, what a processor wrote for a stale row could not be undone.
        can_wait = self._plan.processor and self._session.repository.transactions.has_savepoints
        return write_back.RowLocks(self._plan.reader, chunk, first=not can_wait)

    def _reader_at_checkpoint(self) -> ChunkReader:
        position = reader_checkpoint.stored_position(self._state.checkpoint)
        records = self._state.totals.record_count
        return ChunkReader(self._source, position, records, self._fault_policy)

    def _read(self) -> Chunk:
        # Reading may be slow, so it holds no transaction.
        with self._state.restoring_contexts(), self._state.outside_transaction():
            return self._reader.take(self._plan.chunk_size)

    def _read_again(self) -> None:
        for skip in self._fault_policy.uncommitted:
            self._fault_policy.forget(skip)
        self._reader = self._reader_at_checkpoint()

    def _commit(self, chunk: Chunk, processor: ChunkProcessor) -> None:
        write = partial(self._write_chunk, chunk, processor)
        while True:
            with suppress(BeginAgain), self._state.restoring_contexts():
                return self._state.commit(write)

    def _start_over(self, processor: ChunkProcessor) -> None:
        processor.start_over()
        if self._files_are_ahead:
            self._open_files()

    def _write_chunk(self, chunk: Chunk, processor: ChunkProcessor) -> Advance:
        counters = processor.process()
        written = chunk.survivors(chunk.places)
        self._files_are_ahead = bool(self._files)
        if self._files and written:
            items: Any = pick(chunk.outputs, written)
            for file in self._files:
                if takes_columns(file):
                    file.write_columns(items)
                else:
                    file(list(items))

        checkpoint = reader_checkpoint.store(self._plan.reader, self._reader.position)
        if (progress := self._reader.progress()) is not None:
            checkpoint[PROGRESS] = progress
        checkpoint |= self._notes()
        if self._files:
            checkpoint[FILES] = [file.position() for file in self._files]

        skipped = Counter(skip.phase for skip in chunk.skipped.values())
        counters += Counters(
            read_count=len(chunk.places),
            write_count=len(written),
            filter_count=len(chunk.places) - len(chunk.skipped) - len(written),
            read_skip_count=len(chunk.unreadable),
            process_skip_count=skipped["process"],
            write_skip_count=skipped["write"],
            commit_count=1,
        )
        return Advance(counters, checkpoint, chunk.skips())

    def _notes(self) -> dict[str, Any]:
        """Return the checkpoint's entries for the step's notes and for what it has inferred."""
        self._writes.set_notices("reader", getattr(self._plan.reader, "notices", ()))
        notes = {WRITER_NOTES: copy.deepcopy(self._writes.notes)} if self._writes.notes else {}
        if self._writes.table and (found := self._writes.inference.for_download):
            notes[NOTATION] = self._state.checkpoint.get(NOTATION, {}) | {RULED_OUT: found}
        return notes

    def _open_files(self) -> None:
        """Have each file hold what is committed, and no more."""
        state, execution = self._state, self._session.execution
        resumed = POSITION in state.checkpoint
        positions = state.checkpoint.get(FILES, []) if resumed else [None] * len(self._files)
        if len(positions) != len(self._files) and not self._session.dry_run:
            raise OutputError(
                f"The checkpoint is of {len(positions)} output files, but the step now has "
                f"{len(self._files)}. Restore its writers to resume, or start a new instance."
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
        if callable(self._plan.throttle):
            self._plan.throttle()
        elif self._plan.throttle and not self._session.dry_run:
            self._session.wait(self._plan.throttle)

    def _report(self) -> None:
        done, share = self._state.totals.record_count, self._state.checkpoint.get(PROGRESS)
        total = round(done / share) if share else None
        self._session.controls.report(done, total, self._state.step.name)
