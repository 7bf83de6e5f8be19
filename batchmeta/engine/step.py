"""A step while it runs, and the commits that advance it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any, TypeVar

from django.utils import timezone

from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.autocommit import like_autocommit
from batchmeta.engine.contention import Contention
from batchmeta.engine.history import (
    ALWAYS,
    ATOMIC,
    FIELD_NAMES,
    OVER_LIMIT,
    PROGRESS,
    PROGRESS_AT_START,
    RETRIES,
    SAVED,
    UNDONE,
    WROTE,
    StepHistory,
    without_bad_items,
)
from batchmeta.engine.rerun import MustNotWrite, Rerun
from batchmeta.engine.session import Session
from batchmeta.engine.snapshots import Snapshot, restoring
from batchmeta.exceptions import BatchError, OwnershipLost
from batchmeta.logs import logger
from batchmeta.repository import contexts
from batchmeta.repository.identity import RUN_ID, SCHEDULED_FOR
from batchmeta.repository.outcomes import step_outcome
from batchmeta.repository.records import StepRecord
from batchmeta.results.counters import Counters
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import Skipped
from batchmeta.utils import text
from batchmeta.writers.journal_entry import JournalEntry

T = TypeVar("T")

EXIT_TEXT_LENGTH = 2500
SKIPS_PER_SAVE = 1000


@dataclass(frozen=True)
class Advance:
    """What one transaction adds to its step."""

    counters: Counters = field(default_factory=Counters)
    checkpoint: Mapping[str, Any] = field(default_factory=dict)
    skips: Iterable[Skipped] = ()


class Step:
    """The running step, as job code sees it.

    `context` is a dict of your own. It is stored with each commit, and a restart gets it back.
    """

    def __init__(self, name: str, context: dict[str, Any], state: "StepState") -> None:
        self.name = name
        self.context = context
        self.exit_code: str | None = None
        """Set it to end with another code than COMPLETED."""
        self._state = state

    @property
    def outcome(self) -> StepOutcome:
        """What is committed so far, in this and earlier executions."""
        return self._state.outcome()

    def save(self) -> None:
        """Store both contexts now. For a step with `atomic=False`, to resume from later."""
        if self._state.committing:
            raise RuntimeError("save() is for atomic=False. This step saves when it commits.")
        # A step that may only read has nothing to resume from.
        if not self._state.rerun.is_limited:
            self._state.commit_despite_contention(Advance(checkpoint={SAVED: True}))


class StepState:
    """A running step's row and checkpoint, which change here only once they have committed."""

    def __init__(
        self,
        session: Session,
        history: StepHistory,
        notes: Mapping[str, Any],
        refusal: Exception | None = None,
    ) -> None:
        self.session = session
        self.refusal = refusal
        """If the step runs only to decide the function's way, what to raise should it write."""
        self.earlier = [*map(without_bad_items, history.rows)] if history.fate == "resume" else []
        inherited = self.earlier[-1].stored_context if self.earlier else ""
        context, self.checkpoint = contexts.split(inherited)
        for key in (OVER_LIMIT, FIELD_NAMES, RETRIES, ATOMIC):
            self.checkpoint.pop(key, None)
        self.checkpoint |= notes
        self.failure_notes: dict[str, Any] = {}
        """What is added to the checkpoint if the step fails, for whoever has to correct it."""
        if PROGRESS in self.checkpoint:
            self.checkpoint[PROGRESS_AT_START] = self.checkpoint[PROGRESS]
        self.step = Step(history.name, context, self)
        self.parts = history.parts
        self._history = history
        self.committing = False
        self.contention = Contention(session)
        self.rerun = Rerun(session, history, only_reads=refusal is not None)
        self._has_committed = False
        """Whether the last `commit` has raised though some database had committed."""
        self.continued = bool(self.earlier) and session.is_continuing(self.earlier[-1])
        """The step has left the function to wait, and goes on in the row that it has."""
        if self.continued:
            *self.earlier, self.row = self.earlier
            # It was read after a recovery, so its version would not fence this owner out.
            if not self.row.is_running:
                raise OwnershipLost
        else:
            self.despite_contention(self._start)

    def _start(self) -> None:
        # The new row has the checkpoint, so a crash before the first commit loses nothing.
        session, context = self.session, contexts.join(self.step.context, self.checkpoint)
        job_context = session.encoded_context()
        with session.repository.transactions.history_only(), session.repository.transaction():
            session.guard()
            row = session.repository.start_step(
                session.execution.id, self.step.name, context=context, job_context=job_context
            )
        self.row, session.saved_context = row, job_context
        session.note_start(row)

    @property
    def totals(self) -> Counters:
        """The committed counters of this and earlier executions."""
        return Counters.total([*self.earlier, self.row])

    def outcome(self) -> StepOutcome:
        """Sum up what the step has committed so far."""
        rows = [*self.earlier, self.row]
        return step_outcome(self.row.name, rows, self.session.repository, self.parts)

    def report_progress(self, uncommitted: int = 0, share: float | None = None) -> None:
        """Tell whoever runs the job how many records are done, and what share that is."""
        done = self.totals.record_count + uncommitted
        share = share if uncommitted else self.checkpoint.get(PROGRESS)
        self.session.controls.report(done, round(done / share) if share else None, self.step.name)

    def add_to_journal(self, entries: Iterable[JournalEntry]) -> None:
        """Store entries at once, so that they roll back with the writes that they describe."""
        self.session.repository.add_to_journal(self.row.id, entries)

    def restoring_contexts(self) -> AbstractContextManager[Callable[[], bool]]:
        """Roll both contexts back if the block raises before it has committed."""
        row = self.row
        return restoring(self.session.context, self.step.context, unless=lambda: self.row != row)

    @contextmanager
    def outside_transaction(self) -> Iterator[None]:
        """Run job code that expects autocommit."""
        with like_autocommit(self.session.repository.transactions), self.rerun.read_only():
            yield

    def commit(
        self,
        work: Callable[[], Advance] = Advance,
        *,
        completes: bool = False,
        fenced: Callable[[], None] = lambda: None,
    ) -> None:
        """Do `work` and store what it did, in one transaction.

        Call `fenced` after the version check, before the commit.
        """
        session, repository = self.session, self.session.repository
        self.committing, self._has_committed, saved = True, False, None
        try:
            with ExitStack() as locks, repository.transaction():
                advance = self._watched(work)
                # From here until after the commit, a timeout waits.
                locks.enter_context(session.controls.checkpoint_lock)
                repository.transactions.require_intact()
                checkpoint = {**self.checkpoint, **advance.checkpoint}
                counters = self.row + advance.counters
                row = self.row.with_counters(counters, self.step.context, checkpoint)
                if completes:
                    row = _ended(row, BatchStatus.COMPLETED, self.step.exit_code)
                job_context = session.encoded_context()
                changed = job_context if job_context != session.saved_context else None
                skips = iter(advance.skips)
                while len(some := [*islice(skips, SKIPS_PER_SAVE)]) == SKIPS_PER_SAVE:
                    row = repository.save_step(row, skips=some)
                row = repository.save_step(row, skips=some, job_context=changed)
                fenced()
                saved = row, checkpoint, job_context
        except Exception as error:
            # An on_commit() callback raises here too, when the work has committed.
            if saved and self._is_stored(row):
                self.row, self.checkpoint, session.saved_context = saved
                self._has_committed = True
            elif saved:
                self._has_committed = not repository.transactions.committed_nothing(error)
            raise
        finally:
            self.committing = False
        self.row, self.checkpoint, session.saved_context = saved
        if not (completes and self.checkpoint.get(ALWAYS)):
            session.controls.note_checkpoint()

    def _watched(self, work: Callable[[], Advance]) -> Advance:
        if not (self.checkpoint.get(ALWAYS) or self.rerun.is_limited):
            return work()
        with self.rerun.inside_transaction():
            advance = work()
        return replace(advance, checkpoint={**advance.checkpoint, **self.rerun.settle()})

    def perform(self, body: Callable[["StepState"], None]) -> None:
        """Call `body`. If the step has completed before and writes what it may not, pass it."""
        if not self.rerun.is_limited:
            body(self)
            return
        snapshot = Snapshot([self.session.context, self.step.context])
        try:
            with self.rerun.limiting():
                body(self)
        except MustNotWrite:
            snapshot.restore()
            if self.refusal:
                raise self.refusal from None
            self._pass_over()

    def _pass_over(self) -> None:
        if self.rerun.may_write == "additions":
            self.session.history.hold_back(self._history)
            logger.warning(
                "Step %s is not repeated, since it could undo what later steps have written",
                self.step.name,
            )
        self.step.exit_code = "NOOP"
        ending = Advance(checkpoint={WROTE: True, UNDONE: self.rerun.may_write})
        self.commit_despite_contention(ending, completes=True)

    def commit_despite_contention(self, advance: Advance, **how: Any) -> None:
        """Store what needs no job code to run. `how` is as for `commit`."""
        self.despite_contention(lambda: self.commit(lambda: advance, **how))

    def despite_contention(
        self, attempt: Callable[[], T], start_over: Callable[[], None] = lambda: None
    ) -> T:
        """Call `attempt`, at most one transaction, until contention does not roll that back."""
        for failures in count(1):
            try:
                return attempt()
            except Exception as error:
                if not self.waits_after(error, failures):
                    raise
            start_over()
        raise AssertionError("unreachable")

    def waits_after(self, error: Exception, failures: int) -> bool:
        """Say whether contention has undone the whole of a transaction, and if so pause."""
        return not self._has_committed and self.contention.waits(error, failures)

    def close(self, status: BatchStatus, error: Exception | None = None) -> None:
        """End the step without completing it. It keeps the checkpoint of its last commit."""
        failed = status == BatchStatus.FAILED
        # Readers and writers advise a new instance, but do not know what makes one for this job.
        if isinstance(error, BatchError) and error.advises_new_instance:
            error.add_note(self._way_to_new_instance())
        rollbacks = self.row.rollback_count + int(failed and not self.parts)
        row = replace(self.row, rollback_count=rollbacks)
        if failed and self.failure_notes:
            row = row.with_counters(row, row.context, row.checkpoint | self.failure_notes)
        row = _ended(row, status, self.step.exit_code if failed else None, error)
        repository = self.session.repository
        with repository.transactions.history_only(), repository.transaction():
            row = repository.save_step(row)
        self.row = row

    def _way_to_new_instance(self) -> str:
        execution = self.session.execution
        names = {parameter.name for parameter in execution.parameters}
        if SCHEDULED_FOR in names:
            return "The next scheduled run is a new instance, and so is running the schedule now."
        if RUN_ID not in names:
            return "For a new instance, start the job with other identifying parameters."
        # A preview's own execution is not stored.
        id = (
            self.earlier[-1].execution_id if self.session.dry_run and self.earlier else execution.id
        )
        return f"For a new instance, run `manage.py batch abandon {id}` and start the job again."

    def _is_stored(self, row: StepRecord) -> bool:
        # If the COMMIT was never sent, a query would still see this transaction's own writes.
        if self.session.repository.transactions.is_open():
            return False
        # Recovery raises the version as well, but it changes the status.
        stored = self.session.repository.step(row.id)
        return stored is not None and (stored.version, stored.status) == (row.version, row.status)


def _ended(
    row: StepRecord, status: BatchStatus, exit_code: str | None, error: Exception | None = None
) -> StepRecord:
    return replace(
        row,
        status=status.value,
        exit_code=exit_text(exit_code or status.value),
        exit_message=exit_text(text.describe(error)) if error else "",
        end_time=timezone.now(),
    )


def exit_text(value: object) -> str:
    """Return a value as text that fits the column of an exit code or message."""
    return text.clean(str(value), EXIT_TEXT_LENGTH)
