"""Has a step leave out the rows that it, or an import that it follows, loaded from other files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

from batchmeta.engine.chunks import reader_checkpoint
from batchmeta.engine.history import INSERTS, KEY, LEFT_OUT, POSITION, READ_AS, History
from batchmeta.engine.loads import CHANGED_LINES, Load, is_same_table, loads_of
from batchmeta.engine.session import Session
from batchmeta.engine.step import StepState
from batchmeta.exceptions import CorrectionDiffers, InputError, ReadError
from batchmeta.files import File
from batchmeta.logs import logger
from batchmeta.readers import Position, Reader, StreamReader
from batchmeta.readers.base import DescribedReader
from batchmeta.readers.comparison import Comparison, OldFileUnreadable, Side
from batchmeta.readers.file import FileReader
from batchmeta.readers.grouped import GroupedReader
from batchmeta.readers.line_set import LineSet
from batchmeta.readers.sources import table_of
from batchmeta.readers.stream import with_bad_records
from batchmeta.repository import get_repository
from batchmeta.results.skips import MENDED, NOTATION
from batchmeta.tables.formats import are_read_alike
from batchmeta.tables.skip_export import cell_options
from batchmeta.tables.table import file_in

CHANGES_NAMED = 10


def reader_of_new_rows(
    reader: Reader[Any], writers: Sequence[object], state: StepState
) -> Reader[Any]:
    """Return a reader that passes over the rows which are loaded, and note those in the checkpoint.

    That changes only memory. Until the next commit, the stored checkpoint is still of the old file.
    """
    session, checkpoint = state.session, state.checkpoint
    committed = [row for row in state.earlier if row.commit_count]
    resumes = bool(committed) and checkpoint.get(POSITION) is not None
    _note_table(reader, writers, state)
    files = _replaced(session, committed[-1].execution_id) if resumes else _followed(session)
    for name, old, new in files:
        if _with_parameter(reader, new, old):
            _LoadedRows(reader, name, state).note(is_correction=resumes)
            break
        if resumes and not (isinstance(reader, DescribedReader) or session.accepts_changes):
            raise CorrectionDiffers(
                f"{file_in(new)} replaces {file_in(old)}, but the step has a reader of its own, so "
                "the two cannot be compared. Resume only if the committed part is the same."
            )
    left_out = checkpoint.get(LEFT_OUT, {})
    return _Without(reader, LineSet(left_out["lines"])) if left_out.get("is_ahead") else reader


def require_same_file(step: str, reader: Reader[Any], session: Session) -> None:
    """Raise if this restart has replaced the file that a completed step read."""
    # Once any step has started with the new file, the changes have been accepted.
    if session.accepts_changes or (latest := session.history.last_started_in) is None:
        return
    for _, old, new in _replaced(session, latest):
        if _with_parameter(reader, new, old):
            raise CorrectionDiffers(
                f"Step {step!r} has already read all of {file_in(old)}. Resuming would leave what "
                f"it wrote as it is, and only the remaining steps would read {file_in(new)}."
            )


class _LoadedRows:
    """Works out which lines of the file in the parameter `name` are loaded."""

    def __init__(self, reader: Reader[Any], name: str, state: StepState) -> None:
        self._session, self._state, self._name = state.session, state, name
        self._value = state.session.values[name]
        self._reader_of = partial(_with_parameter, reader, self._value)
        self._done = LineSet()
        self._changed: list[int] = []
        self._accepted: list[str] = []
        """For each of the step's earlier files, the lines that differ in the new one."""
        self._followed = 0

    def note(self, *, is_correction: bool) -> None:
        checkpoint = self._state.checkpoint
        if is_correction:
            try:
                checkpoint[MENDED] = self._compare_own()
            except OldFileUnreadable:
                if checkpoint.get(LEFT_OUT, {}).get("is_ahead"):
                    raise _unreadable() from None
                return  # The position's own checksum still allows a file whose text is the same.
        self._compare_followed()
        position, passed = self._after_loaded_top() if is_correction else (None, 0)
        checkpoint[LEFT_OUT] = {
            "lines": self._done.stored(),
            "is_ahead": len(self._done) > passed,
            "accepted": self._accepted,
        }
        if self._session.follows:
            lines = sorted(self._changed)[:CHANGES_NAMED]
            summary = {"count": self._followed, "changed": len(self._changed), "lines": lines}
            checkpoint[LEFT_OUT]["summary"] = summary
            if self._changed:
                summary[CHANGED_LINES] = LineSet.of(self._changed).stored()
        if is_correction:
            checkpoint[POSITION] = position
            checkpoint.pop(reader_checkpoint.BASIS, None)

    def _compare_own(self) -> dict[str, list[int]]:
        """Return, by the id of a step's row, the lines of its skips that are out of date."""
        state, mended = self._state, dict[str, list[int]]()
        accepted = state.checkpoint.get(LEFT_OUT, {}).get("accepted", [])
        differences: list[tuple[Comparison, int]] = []
        loads = loads_of(state.earlier, self._value_in, self._session.repository)
        for number, load in enumerate(loads):
            compared = self._compare(load, is_correction=True)
            lines = sorted([*compared.changed, *compared.gone])
            known = LineSet(accepted[number] if number < len(accepted) else "")
            differences += [(compared, line) for line in lines if line not in known]
            self._accepted.append(LineSet.of(lines).stored())
            for line, row_id in load.skipped.items():
                if line not in compared.still_skipped:
                    mended.setdefault(str(row_id), []).append(line)
        if differences:
            compared, line = differences[0]
            message = (
                f"{compared.difference(line)} Records that differ: {len(differences):,} of the "
                f"{state.totals.record_count:,} that are already done. Resuming would leave those "
                "as they are, and load the other rows of the new file."
            )
            if not self._session.accepts_changes:
                raise CorrectionDiffers(message)
            logger.warning("Resuming as asked. %s", message)
        return mended

    def _compare_followed(self) -> None:
        # A preview's own repository is in memory.
        repository, key, own = get_repository(), self._state.checkpoint.get(KEY), len(self._done)
        for execution_id in self._session.follows if key != [] else ():
            step = History(repository.history_for(execution_id, None)).step(self._state.step.name)
            for load in loads_of(step.rows, self._value_in, repository):
                try:
                    self._changed += self._compare(load, key=key).changed.values()
                except OldFileUnreadable:
                    raise _unreadable() from None
        self._followed = len(self._done) - own

    def _compare(self, load: Load, **how: Any) -> Comparison:
        return Comparison(
            load.side(self._reader_of(load.value)),
            # A copy, since the comparison adds to the set while it reads.
            Side(self._reader_of(self._value), LineSet(self._done.stored())),
            self._done,
            is_same_file=is_same_table(load.value, self._value),
            check_stop=self._session.check_stop,
            **how,
        )

    def _after_loaded_top(self) -> tuple[Position | None, int]:
        """Return the position before the first record that is not loaded, and how many precede."""
        position, passed = None, 0
        reader: Any = self._reader_of(self._value)
        with closing(reader), suppress(InputError):
            for _ in with_bad_records(reader, None):
                if (reader.line or passed + 1) not in self._done:
                    break
                position, passed = reader.position(), passed + 1
        return position, passed

    def _value_in(self, execution_id: int) -> Any:
        return self._session.values_in(execution_id).get(self._name)


class _Without:
    """A reader that passes over the records on some lines of another."""

    def __init__(self, reader: Any, lines: LineSet) -> None:
        self._reader, self._lines = reader, lines

    def read(self, position: Position | None) -> Iterator[Any]:
        for item in with_bad_records(self._reader, position):
            if self._reader.line in self._lines:
                continue
            if isinstance(item, ReadError):
                raise item
            yield item

    def position(self) -> Position:
        return self._reader.position()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)


def _note_table(reader: Reader[Any], writers: Sequence[object], state: StepState) -> None:
    """Keep what a later upload, and the download of skipped rows, must know of this step."""
    table, options = table_of(reader), _options_of_upload(reader, state.session.values.values())
    if not table and options is None:
        return
    keys = [getattr(writer, "columns_to_find_a_row", None) for writer in writers]
    is_keyed = keys and None not in keys
    notes = {
        KEY: sorted({name for key in keys for name in key or ()}) if is_keyed else None,
        # A function may find its stored rows by itself, so `BlindInserts` has to watch it.
        INSERTS: any(getattr(writer, "may_double_rows", False) for writer in writers) or None,
        NOTATION: (table and cell_options(table)) or None,
        READ_AS: options,
    }
    for name, value in notes.items():
        state.checkpoint.pop(name, None)
        if value is not None:
            state.checkpoint[name] = value


def _options_of_upload(reader: Reader[Any], values: Iterable[Any]) -> dict[str, Any] | None:
    """Return how a reader reads an uploaded `File`, which a launch cannot tell from the job."""
    rows = reader.reader if isinstance(reader, GroupedReader) else reader
    uploads = [value for value in values if isinstance(value, File) and value.upload_directory]
    return rows.table_options if isinstance(rows, FileReader) and rows.file in uploads else None


def _replaced(session: Session, execution_id: int) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name, old and new value of each file that has changed since an execution."""
    files = {name: value for name, value in session.values.items() if file_in(value)}
    before = (
        session.values_in(execution_id) if files and execution_id != session.execution.id else {}
    )
    for name, new in files.items():
        if file_in(old := before.get(name)) and not are_read_alike(old, new):
            yield name, old, new


def _followed(session: Session) -> Iterator[tuple[str, Any, Any]]:
    """Yield each file as `_replaced` does, if the job follows other imports."""
    for name, value in session.values.items() if session.follows else ():
        if file_in(value):
            yield name, value, value


def _unreadable() -> InputError:
    return InputError(
        "The file of an earlier import can no longer be read, so there is no telling which rows "
        "are already done."
    )


def _with_parameter(reader: Reader[Any], current: Any, other: Any) -> Reader[Any] | None:
    return reader.with_parameter(current, other) if isinstance(reader, StreamReader) else None
