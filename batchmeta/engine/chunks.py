"""The chunk loop."""

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from batchmeta import signals
from batchmeta.definitions.policies import Retry, Skip
from batchmeta.engine.autocommit import like_autocommit
from batchmeta.engine.feed import Feed
from batchmeta.engine.history import FILES, POSITION, PROGRESS
from batchmeta.engine.outcome import StepOutcome
from batchmeta.engine.settle import Settler, survivors
from batchmeta.engine.step import Advance, Ledger
from batchmeta.engine.tolerance import Entry, Tolerance
from batchmeta.exceptions import OutputError
from batchmeta.readers import Reader
from batchmeta.repository.records import Counters
from batchmeta.statuses import BatchStatus
from batchmeta.writers.base import FileWriter, Writer


@dataclass(frozen=True)
class ChunkPlan:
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


def require_plain_callable(function: object, role: str) -> None:
    """Refuse what would return without doing its work, which would then be counted as done."""
    if not callable(function):
        raise TypeError(f"{role} must be callable, not {function!r}.")
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise TypeError(f"{role} cannot be `async def` or a generator: nothing would run it.")


class ChunkLoop:
    def __init__(self, plan: ChunkPlan, ledger: Ledger, emit: Callable[..., None]) -> None:
        self._plan = plan
        self._ledger = ledger
        self._session = session = ledger.session
        self._emit = partial(emit, step=ledger.step)

        files = [writer for writer in plan.writers if isinstance(writer, FileWriter)]
        self._files = [] if session.dry_run else files
        tolerance = Tolerance(
            session,
            plan.skip,
            plan.retry,
            skip_count=ledger.totals.skip_count,
            on_retry=partial(self._emit, signals.item_retried),
        )
        position = ledger.checkpoint.get(POSITION)
        self._feed = Feed(plan.reader, position, ledger.totals.record_count, tolerance)
        self._settler = Settler(
            plan.processor,
            [writer for writer in plan.writers if not isinstance(writer, FileWriter)],
            tolerance,
            session.repository.transactions,
            ledger.restoring_contexts,
        )

    def run(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._feed.close)
            self._open_files(stack)
            self._report()
            while self._chunk():
                self._throttle()
                self._session.check_stop()
            if self._plan.exit_code:
                self._ledger.step.exit_code = self._plan.exit_code(self._ledger.outcome())
            self._ledger.commit(completes=True, fenced=self._publish)

    def _chunk(self) -> bool:
        """Commit one chunk, and say whether there may be another."""
        with self._ledger.restoring_contexts():
            # Reading may be slow, so it holds no transaction.
            with like_autocommit(self._session.repository.transactions):
                entries = self._feed.take(self._plan.chunk_size)
            if not entries:
                return False
            self._emit(signals.before_chunk)
            self._ledger.commit(partial(self._settle, entries))
        self._report()
        for entry in entries:
            if entry.skipped:
                self._emit(signals.item_skipped, skip=entry.skipped)
        self._emit(signals.after_chunk)
        return not self._feed.exhausted

    def _settle(self, entries: list[Entry]) -> Advance:
        rollbacks = self._settler.settle(entries)
        written = [entry.output for entry in survivors(entries)]
        for file in self._files if written else ():
            file(list(written))

        checkpoint = {POSITION: self._feed.position}
        if (progress := self._feed.progress()) is not None:
            checkpoint[PROGRESS] = progress
        if self._files:
            checkpoint[FILES] = [file.position() for file in self._files]

        skips = [entry.skipped for entry in entries if entry.skipped]
        skipped = Counter(skip.phase for skip in skips)
        counters = Counters(
            read_count=len(entries) - skipped["read"],
            write_count=len(written),
            filter_count=len(entries) - len(skips) - len(written),
            read_skip_count=skipped["read"],
            process_skip_count=skipped["process"],
            write_skip_count=skipped["write"],
            commit_count=1,
            rollback_count=rollbacks,
        )
        return Advance(counters, checkpoint, skips)

    def _open_files(self, stack: ExitStack) -> None:
        ledger, execution = self._ledger, self._session.execution
        resumed = POSITION in ledger.checkpoint
        positions = ledger.checkpoint.get(FILES, []) if resumed else [None] * len(self._files)
        if self._files and len(positions) != len(self._files):
            raise OutputError(
                f"The checkpoint is of {len(positions)} output files, "
                f"but the step now has {len(self._files)}."
            )
        first_row = (ledger.earlier or [ledger.row])[0]
        token = f"{execution.instance.key[:8]}-{first_row.id}"
        for file, position in zip(self._files, positions, strict=False):
            stack.callback(self._close_file, file)
            # The step's own, since the attempts of a partition share their job's execution.
            file.open(position, instance=token, execution=ledger.row.id)

    def _close_file(self, file: FileWriter) -> None:
        file.close(completed=self._ledger.row.status == BatchStatus.COMPLETED)

    def _publish(self) -> None:
        for file in self._files:
            file.publish()

    def _throttle(self) -> None:
        if callable(self._plan.throttle):
            self._plan.throttle()
        elif self._plan.throttle and not self._session.dry_run:
            self._session.wait(self._plan.throttle)

    def _report(self) -> None:
        done, share = self._ledger.totals.record_count, self._ledger.checkpoint.get(PROGRESS)
        total = round(done / share) if share else None
        self._session.controls.report(done, total, self._ledger.step.name)
