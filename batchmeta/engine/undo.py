"""The step that takes back an instance's journal, the newest entry first."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from batchmeta import signals
from batchmeta.engine.flow import StepRules
from batchmeta.engine.history import POSITION, PROGRESS
from batchmeta.engine.preview import CHANGES_SAMPLED
from batchmeta.engine.run import Run
from batchmeta.engine.step import Advance, StepState
from batchmeta.repository import get_repository
from batchmeta.repository.records import StepRecord
from batchmeta.results.counters import Counters
from batchmeta.results.notes import NOT_UNDONE, NOTICES, WRITER_NOTES
from batchmeta.results.skips import Skipped
from batchmeta.utils import text
from batchmeta.writers.id_set import IdSet
from batchmeta.writers.journal_entry import JournalEntry
from batchmeta.writers.model.journal.reversal import Reversal, Reversed, row_name
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.step import NOTICES_PER_TOPIC

STEP = "undo"
COUNTS = ("removed", "restored")


class Undo:
    """Commits each entry's reversal with its place in the journal, so it is done exactly once.

    `steps` have a journal, and `others` are the import's remaining steps.
    `around` calls its argument as the import did its writes.
    """

    def __init__(
        self,
        steps: Sequence[StepRecord],
        others: Sequence[StepRecord],
        saver_for: Callable[[JournalEntry], Saver],
        around: Callable[[Callable[[], Any]], Any],
    ) -> None:
        self._step_ids = [step.id for step in steps]
        self._total = sum(s.created_count + s.updated_count + s.missing_count for s in steps)
        sentence = _("The step “%(name)s” has kept no record, so what it did stays.")
        self._notices = [
            sentence % {"name": name} for name in dict.fromkeys(s.name for s in others)
        ]
        self._saver_for, self._around = saver_for, around
        for step in {step.name: step for step in sorted(steps, key=lambda s: s.id)}.values():
            self._notices += step.checkpoint[WRITER_NOTES].get(NOTICES, {}).get(NOT_UNDONE, ())
        self._undone = IdSet()

    def run(self, run: Run, begin: Callable[[], None], end: Callable[[], None]) -> dict[str, int]:
        """Run the step, and return its counts. `begin` and `end` commit with it."""
        rules = StepRules(STEP, (), False, None, reads=True)
        outcome = run._flow.run(rules, partial(self._body, run, begin, end))
        return {name: outcome.context[name] for name in COUNTS} | {"kept": outcome.skip_count}

    def _body(
        self, run: Run, begin: Callable[[], None], end: Callable[[], None], state: StepState
    ) -> None:
        session = state.session
        for name in COUNTS:
            state.step.context.setdefault(name, 0)
        notes = {WRITER_NOTES: {NOTICES: {STEP: self._notices[:NOTICES_PER_TOPIC]}}}
        state.commit_despite_contention(Advance(checkpoint=notes), fenced=begin)
        # A preview's own repository is in memory.
        journal = get_repository().journal(
            self._step_ids, newest_first=True, after=state.checkpoint.get(POSITION)
        )
        for id, entry in journal:
            if entry:
                run._emit(signals.before_chunk, step=state.step)
                state.despite_contention(partial(self._commit, state, id, entry))
                state.report_progress()
                run._emit(signals.after_chunk, step=state.step)
                session.check_stop()
        if session.preview:
            session.preview.of_step(STEP, None).extras |= state.step.context
        ending = Advance(checkpoint={PROGRESS: 1.0})
        state.commit_despite_contention(ending, completes=True, fenced=end)
        state.report_progress()

    def _commit(self, state: StepState, id: int, entry: JournalEntry) -> None:
        def work() -> Advance:
            saver = self._saver_for(entry)
            reversal = Reversal(saver, entry, self._undone)
            done: Reversed = self._around(reversal.run)
            skips = _kept(reversal, done, first=state.totals.skip_count + 1)
            state.step.context["removed"] += len(done.removed)
            state.step.context["restored"] += len(done.restored)
            if state.session.dry_run:
                ids = (*done.removed, *done.restored)
                self._undone.add(row_name(saver.target.model, each) for each in ids)
                _add_to_preview(state, reversal, done, skips)
            written = len(done.removed) + len(done.restored)
            counters = Counters(
                read_count=len(entry),
                write_count=written,
                write_skip_count=len(skips),
                filter_count=len(entry) - written - len(skips),
                commit_count=1,
            )
            share = min((state.totals.read_count + len(entry)) / max(self._total, 1), 1.0)
            return Advance(counters, {POSITION: id, PROGRESS: share}, skips)

        with state.restoring_contexts():
            state.commit(work)


def _kept(reversal: Reversal, done: Reversed, first: int) -> list[Skipped]:
    names = reversal.describe(done.kept)
    return [
        Skipped(
            phase="write",
            line=number,
            item={"id": id, "row": text.clean(names.get(id, ""), 200)},
            error=text.clean(reason, 1000),
        )
        for number, (id, reason) in enumerate(done.kept.items(), first)
    ]


def _add_to_preview(
    state: StepState, reversal: Reversal, done: Reversed, skips: list[Skipped]
) -> None:
    if state.session.preview:
        preview = state.session.preview.of_step(STEP, None)
        sampled = done.restored[: max(CHANGES_SAMPLED - len(preview.changes), 0)]
        preview.add(((None, change) for change in reversal.samples(sampled)), skips)
        preview.list_going(done.removed, reversal.describe)
