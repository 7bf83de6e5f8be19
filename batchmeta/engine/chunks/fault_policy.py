"""Decides what becomes of an error in a chunk: a retry, a skip, or the end of the step."""

from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

from django.core.exceptions import ImproperlyConfigured
from django.db import DataError

from batchmeta import exceptions
from batchmeta.databases.transactions import close_failed_connection, failed_connection
from batchmeta.definitions.policies import Retry, Skip
from batchmeta.engine.chunks.piece import FailedItem
from batchmeta.engine.contention import Contention
from batchmeta.engine.preview import REFUSALS, StepPreview
from batchmeta.engine.session import Session
from batchmeta.logs import logger
from batchmeta.results.skips import Phase, Skipped, storable_item
from batchmeta.tables.spreadsheet import RowGroup
from batchmeta.utils import text

# These say nothing about an item, so even Skip(Exception) leaves them alone.
NEVER_TOLERATED = (
    exceptions.Unsupported,
    exceptions.InputError,
    exceptions.OutputError,
    exceptions.RetryLater,
    exceptions.TransactionBroken,
    ImproperlyConfigured,
)


class FaultPolicy:
    """Applies a step's `Retry` and `Skip`, and counts its skips against the limit."""

    def __init__(
        self,
        session: Session,
        contention: Contention,
        skip: Skip | None,
        retry: Retry | None,
        *,
        skip_count: int,
        on_retry: Callable[..., None],
        unit: Callable[[], str] = lambda: "line",
        preview: StepPreview | None = None,
        atomic: bool = False,
    ) -> None:
        self.enabled = bool(skip or retry or preview or atomic)
        self.postponed: Exception | None = None
        """What is to fail an atomic step, once that has found all its bad items."""
        self._lists_all = bool(preview or atomic)
        self._fatal: dict[int, tuple[Exception, FailedItem]] = {}
        """The errors of those uncommitted skips that `Skip` does not allow, by the skip's `id`."""
        self.uncommitted: list[Skipped] = []
        """What has been skipped since the last commit, and any item that went over the limit."""
        self._preview = preview
        self._session = session
        self._transactions = session.repository.transactions
        self._contention = contention
        self._skip = skip
        self._retry = retry
        self._skip_count = skip_count
        self._on_retry = on_retry
        self._unit = unit
        """Gives the word for what the reader's `line` counts."""

    def may_retry(self, error: Exception, failures: int = 1) -> bool:
        return bool(self._retry and self._retry.allows(error, failures) and self._tolerable(error))

    def may_skip(self, error: Exception) -> bool:
        takes = self._takes(error) or (self._lists_all and self._is_among(REFUSALS, error))
        # The loss of any database says nothing about an item.
        return takes and self._tolerable(error) and not failed_connection(error)

    def retries(self, phase: Phase, error: Exception, failures: int) -> bool:
        """Say whether to try again, and if so return only after the backoff."""
        if not (self._retry and self.may_retry(error, failures) and close_failed_connection(error)):
            return False
        logger.info("Retrying a %s after %s", phase, text.summarise(error))
        self._on_retry(phase=phase, error=error, attempt=failures)
        self._session.wait(self._retry.pause(failures))
        return True

    def fail(self, error: Exception, records: Sequence[FailedItem]) -> NoReturn:
        """Raise an error with a note of where in the source it happened."""
        raise self._located(error, records)

    def require_skippable(self, error: Exception, records: Sequence[FailedItem]) -> None:
        """Raise the error, with the records' place, unless `Skip` takes its kind."""
        if not self.may_skip(error):
            self.fail(error, records)

    def skip(self, phase: Phase, error: Exception, record: FailedItem) -> Skipped:
        """Return what history keeps of a skipped record, or raise what ends the step."""
        self.require_skippable(error, [record])
        rows = error.rows if isinstance(error, exceptions.ReadError) else None
        if isinstance(record.item, RowGroup):
            rows = record.item[record.item.into]
        skipped = Skipped(
            phase=phase,
            source=text.clean(record.source or "", 1000),
            line=record.line,
            item=storable_item(record.item),
            error=text.summarise(error),
            errors=text.errors_by_field(error),
            rows=rows and [*map(storable_item, rows)],
        )
        self.uncommitted.append(skipped)
        if failure := self._failure(error):
            if not self._lists_all:
                self.fail(failure, [record])
            if not self._preview:
                self._fatal[id(skipped)] = error, record
            elif not self._preview.failure:
                self._preview.failure = text.summarise(self._located(failure, [record]))
        self._skip_count += 1
        return skipped

    def forget(self, skipped: Skipped) -> None:
        """Take back a skip that was rolled back."""
        self.uncommitted = [each for each in self.uncommitted if each is not skipped]
        self._fatal.pop(id(skipped), None)
        self._skip_count -= 1

    def settle(self, skips: Iterable[Skipped]) -> None:
        """Let go of skips that will not be taken back."""
        settled = dict.fromkeys(map(id, skips))
        for key in filter(self._fatal.__contains__, settled):
            error, record = self._fatal.pop(key)
            self.postponed = self.postponed or self._located(error, [record])
        self.uncommitted = [each for each in self.uncommitted if id(each) not in settled]

    def needs_new_transaction(self, error: Exception) -> bool:
        """Whether the error is the whole transaction's, and no item's."""
        return self._transactions.is_outage(error) or self._contention.caused(error)

    def _takes(self, error: Exception) -> bool:
        return bool(self._skip and self._is_among(self._skip, error))

    def _is_among(self, skip: Skip, error: Exception) -> bool:
        if skip.takes(error):
            return True
        return skip.takes(DataError()) and self._transactions.is_bad_value(error)

    def _failure(self, error: Exception) -> Exception | None:
        """Return the error that ends the step, or None if its `Skip` allows one more."""
        if not (self._skip and self._takes(error)):
            return error
        if self._skip.limit is None or self._skip_count < self._skip.limit:
            return None
        excess = exceptions.SkipLimitExceeded(
            f"More than {self._skip.limit} items failed, the last with {text.summarise(error)}"
        )
        excess.__cause__ = error
        return excess

    def _tolerable(self, error: Exception) -> bool:
        if isinstance(error, NEVER_TOLERATED) or self._transactions.is_refused_write(error):
            return False
        return not self.needs_new_transaction(error)

    def _located(self, error: Exception, records: Sequence[FailedItem]) -> Exception:
        first, last = records[0], records[-1]
        unit = "record" if first.source is None else self._unit()
        place = (
            f"{unit} {first.line}" if len(records) == 1 else f"{unit}s {first.line} to {last.line}"
        )
        files = " and ".join(dict.fromkeys(filter(None, [first.source, last.source])))
        if f"{files}, {place}" not in str(error):
            error.add_note(f"at {place} of {files}" if files else f"at {place}")
        return error
