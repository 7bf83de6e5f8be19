"""A step's part in `missing=`: which rows its input lacks, and removing them after the load."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any, Self

from django.utils.translation import gettext as _

from batchmeta.engine.chunks.piece import Piece
from batchmeta.engine.history import LEFT_OUT, POSITION
from batchmeta.engine.preview import ROWS_LISTED, StepPreview
from batchmeta.engine.step import Advance, StepState
from batchmeta.exceptions import TooManyMissing, Unsupported
from batchmeta.logs import logger
from batchmeta.results.counters import Counters
from batchmeta.results.notes import NOT_UNDONE
from batchmeta.results.skips import Skipped
from batchmeta.tables.skip_export import origin_of
from batchmeta.utils import text
from batchmeta.writers.id_set import IdSet
from batchmeta.writers.journal_entry import ROWS_PER_ENTRY, JournalEntry, RowId
from batchmeta.writers.model.journal.removal import Removal, Removed
from batchmeta.writers.reporting import is_reporting_writer
from batchmeta.writers.step import HIGHEST_ID, NOTICE_LENGTH, NOTICES_PER_TOPIC, StepWrites

LISTED = "listed_rows"
"""Where a checkpoint has how many rows were in scope before the step wrote any."""
UNCLEAR = "unclear_line"
"""Where the writers' notes have the line of a record that could name any row."""
ONLY_SKIPPED = "only_skipped_rows"

Commit = Callable[[Callable[[], Counters]], None]
"""Does some work in a transaction, and adds what it returns to the step's counters."""


class MissingRows:
    """The missing rows are those that were in scope at the start, less those that items named.

    Both are in the step's journal, so a restart knows them. A preview keeps them in a file.
    """

    def __init__(
        self, removal: Removal, state: StepState, writes: StepWrites, preview: StepPreview | None
    ) -> None:
        self._removal, self._state, self._writes, self._preview = removal, state, writes, preview
        self._left = IdSet()
        self._is_finished = False
        if preview:
            preview.extras["deletes"] = removal.missing.delete

    @classmethod
    def of(
        cls,
        writers: Sequence[Any],
        state: StepState,
        writes: StepWrites,
        preview: StepPreview | None,
    ) -> Self | None:
        """Return them for the one writer that has `missing=`, if any has."""
        found = [getattr(each, "removal", None) for each in filter(is_reporting_writer, writers)]
        if not (removals := [*filter(None, found)]):
            return None
        if len(removals) > 1:
            raise Unsupported("Only one writer of a step can have missing=.")
        if state.session.partition:
            raise Unsupported(
                "A partition reads only a part of the input, so its writer cannot have missing=."
            )
        writes.removal = removals[0]
        return cls(removals[0], state, writes, preview)

    def list_present(self) -> None:
        """Note the rows that are in scope, unless the step has begun before."""

        def work() -> Advance:
            count = 0
            for ids in self._removal.present():
                self._note(present=ids)
                count += len(ids)
            return Advance(checkpoint={LISTED: count})

        if {LISTED, POSITION}.isdisjoint(self._state.checkpoint):
            self._state.despite_contention(partial(self._state.commit, work))

    def note_named(self, piece: Piece) -> None:
        """Note the rows that a piece's items name. Call it in the piece's transaction."""
        naming, skipped = self._removal.naming, piece.skipped
        ids, unclear = naming.named(piece.items, piece.outputs, skipped, self._writes)
        self._note(named=ids)
        unclear.update(place for place, skip in skipped.items() if _holds_other_rows(skip))
        if piece.lines and origin_of(piece.items[0]):
            self._writes.notes[ONLY_SKIPPED] = True
        if unclear:
            self._writes.notes.setdefault(UNCLEAR, piece.lines[min(unclear)])

    def remove(self, commit: Commit, uncommitted: Counters | None = None) -> None:
        """Remove the missing rows, a chunk at a time, or else note why none may be."""
        if self._is_finished:
            return
        self._is_finished = True
        if doubt := self._doubt(uncommitted or Counters()):
            self._say([_("No missing rows are removed, because %(reason)s.") % {"reason": doubt}])
            return
        self._load()
        spared = [*self._spare_newer_rows(), *self._spare_rows_not_previewed()]
        if self._preview:
            self._preview.missing = self._left
        if not self._is_within_limit():
            return
        warnings = self._removal.cannot_undo() if len(self._left) else []
        cascade, examples = Counter[tuple[str, str]](), dict[RowId, str]()
        while True:
            removed_count = kept_count = 0
            examples.clear()
            for ids in self._left.newest_first(ROWS_PER_ENTRY):
                removed = self._remove_some(ids, commit)
                cascade += removed.cascade
                examples |= islice(removed.kept.items(), NOTICES_PER_TOPIC - len(examples))
                removed_count += len(removed.ids)
                kept_count += len(removed.kept)
            # A parent has to wait for its children, which may come later in the list.
            if not (kept_count and removed_count) or self._state.session.dry_run:
                break
        lost = [*self._about_cascade(cascade), *warnings]
        self._say([*spared, *self._about_kept(examples, kept_count)], lost)

    def _spare_newer_rows(self) -> list[str]:
        self._writes.note_highest_id(self._removal.highest_id)
        highest = self._writes.notes.get(HIGHEST_ID)
        if not (count := highest is not None and self._left.discard_above(highest)):
            return []
        return [
            _("Not in the file, but newer than it, and so not missing: %(count)s.")
            % {"count": f"{count:,}"}
        ]

    def _spare_rows_not_previewed(self) -> list[str]:
        state = self._state
        if not len(self._left) or (ids := state.session.missing_in_preview(state.row.name)) is None:
            return []
        message = _("Not in the file, but kept, as the preview did not count them: %(count)s.")
        return [message % {"count": f"{count:,}"}] if (count := self._left.keep_only(ids)) else []

    def _remove_some(self, ids: list[RowId], commit: Commit) -> Removed:
        tries: list[Removed] = []

        def work() -> Counters:
            tries.append(removed := self._removal.remove(ids, self._left))
            if not self._state.session.dry_run:
                # As named rows, a restart leaves them alone even if somebody has put them back.
                self._state.add_to_journal([*removed.entries, self._entry(named=removed.ids)])
            return Counters(missing_count=len(removed.ids))

        commit(work)
        self._list_in_preview(tries[-1].ids)
        if not self._state.session.dry_run:
            self._left.discard(id for id in ids if id not in tries[-1].kept)
        return tries[-1]

    def _note(self, *, present: Sequence[RowId] = (), named: Sequence[RowId] = ()) -> None:
        if self._state.session.dry_run:
            self._left.add(present)
            self._left.discard(named)
        elif present or named:
            self._state.add_to_journal([self._entry(present=[*present], named=[*named])])

    def _entry(self, **ids: Any) -> JournalEntry:
        return JournalEntry(self._removal.target.meta.label, **ids)

    def _load(self) -> None:
        state = self._state
        ids = [row.id for row in (*state.earlier, state.row)]
        # A dry run of a resumed step has only its own part in memory, and so finds nothing missing.
        for _id, entry in () if state.session.dry_run else state.session.repository.journal(ids):
            self._left.add(entry.present)
            self._left.discard(entry.named)

    def _doubt(self, uncommitted: Counters) -> str | None:
        """Say why a row that no item has named may be in the input all the same."""
        state = self._state
        unreadable = state.totals.read_skip_count and any(
            skip.phase == "read" for skip in state.outcome().skips
        )
        if unreadable or uncommitted.read_skip_count:
            return _("a record could not be read, and it may be any of them")
        if self._writes.notes.get(ONLY_SKIPPED):
            return _("this file has only the rows that another import skipped")
        if line := self._writes.notes.get(UNCLEAR):
            return _("it cannot be told which row line %(line)s stands for") % {"line": line}
        left_out = state.checkpoint.get(LEFT_OUT, {}).get("summary", {})
        if LISTED not in state.checkpoint or left_out.get("count"):
            return _("a part of the file was imported without this option")
        return None

    def _is_within_limit(self) -> bool:
        """Raise if too many are missing. A preview goes on, to say that the job would fail."""
        count, in_scope = len(self._left), self._state.checkpoint[LISTED]
        most = self._removal.missing.most(in_scope)
        if not count or (count := count + self._state.totals.missing_count) <= most:
            return True
        message = _(
            "%(count)s of the %(in_scope)s %(rows)s are missing, and at most %(most)s may be. "
            "None was removed. Check that the file is complete."
        )
        numbers = {"count": f"{count:,}", "in_scope": f"{in_scope:,}", "most": f"{most:,}"}
        rows = self._removal.target.meta.verbose_name_plural
        error = TooManyMissing(message % {"rows": rows, **numbers})
        if not self._preview:
            raise error
        self._preview.failure = self._preview.failure or text.summarise(error)
        self._preview.extras["too_many_missing"] = count
        self._list_in_preview(next(self._left.newest_first(ROWS_LISTED)))
        return False

    def _list_in_preview(self, ids: Sequence[RowId]) -> None:
        if self._preview:
            self._preview.list_going(ids, self._removal.describe)

    def _about_cascade(self, cascade: Counter[tuple[str, str]]) -> list[str]:
        effects = {
            "deletes": _("Deleted together with the missing rows: %(rows)s (%(count)s)."),
            "changes": _("Losing their link to a missing row: %(rows)s (%(count)s)."),
        }
        warning = f" {_('Undo does not restore that.')}" if self._removal.is_undoable else ""
        return [
            effects[effect] % {"count": f"{count:,}", "rows": rows} + warning
            for (effect, rows), count in sorted(cascade.items())
        ]

    def _about_kept(self, examples: dict[RowId, str], count: int) -> list[str]:
        names, sentence = (
            self._removal.describe([*examples]),
            _("“%(row)s” is missing, but stays. %(reason)s"),
        )
        kept = [sentence % {"row": names.get(id, id), "reason": r} for id, r in examples.items()]
        more = _("More missing rows that stay: %(count)s.") % {"count": f"{count - len(kept):,}"}
        return kept + [more] * (count > len(kept))

    def _say(self, sentences: list[str], lost: Sequence[str] = ()) -> None:
        self._writes.set_notices(NOT_UNDONE, lost)
        self._writes.set_notices("missing", sentences)
        for sentence in (*lost, *sentences):
            logger.warning("%s", text.clean(sentence, NOTICE_LENGTH))


def _holds_other_rows(skip: Skipped) -> bool:
    """Whether a quote that was never closed has put further lines into one of its cells."""
    return any(error["code"] == "open_quote" for each in skip.errors.values() for error in each)
