"""Decides what importing a file would do, given the earlier imports, and what the user may choose.

The mixin, the catalogue and the API all ask `plan_for`, and `operations.importing` carries it out.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from itertools import count

from django.core.exceptions import ImproperlyConfigured

from batchmeta.definitions.definition import Request
from batchmeta.definitions.statuses import UNCLAIMED
from batchmeta.exceptions import InputError
from batchmeta.imports.earlier import Import, Overlap, Upload
from batchmeta.imports.sketches import ROWS_SEARCHED
from batchmeta.models import Job
from batchmeta.readers.comparison import Side
from batchmeta.readers.table import TableReader
from batchmeta.repository import get_repository
from batchmeta.tables.formats import are_read_alike
from batchmeta.tables.skip_export import origin_of
from batchmeta.tables.table import Table, file_in

Permission = Callable[[Job], bool]
RowCounter = Callable[[int], int | None]
"""Counts the rows of the table that is imported into, up to a limit, if that is known."""


class Case(StrEnum):
    """How a file stands to the earlier imports."""

    NEW = auto()
    """There is nothing to ask: no row would double. It may resume or join its own import."""
    UNDER_WAY = auto()
    """An import of some of its rows, or of itself with other options, waits or runs."""
    IMPORTED = auto()
    """The same file has been imported to its end."""
    OVERLAPS = auto()
    """An earlier import has written some of its rows, or would if it were resumed."""
    UNFINISHED = auto()
    """An import of another file is unfinished, and this file may be its correction."""


class Choice(StrEnum):
    """What can be done with the file."""

    NEW_ROWS = auto()
    """Leave out the rows that are loaded, and give up any unfinished import that has the rest."""
    ALL_ROWS = auto()
    RESUME = auto()
    """Restart the earlier import with this file."""
    REPLACE = auto()
    """Cancel the earlier import, which no worker has taken yet."""


@dataclass(frozen=True)
class Plan:
    """What a file would do. Unless the case is `NEW`, the user has to choose."""

    case: Case = Case.NEW
    earlier: Import | None = None
    """The import that the case is about."""
    safe: Choice | None = None
    """The choice that doubles no row and loses none, if anything is left to do."""
    others: tuple[Choice, ...] = ()
    is_same_file: bool = False
    is_keyed: bool = False
    """Whether stored rows are found by a key, so that all rows are written and none doubles."""
    lacks_rows: bool = False
    """Whether the table has fewer rows than an earlier import wrote, so some have been deleted."""
    is_emptied: bool = False
    """Whether all have been."""
    follows: list[int] = field(default_factory=list)
    """An execution of each import whose rows are left out."""
    closes: list[int] = field(default_factory=list)
    """The executions that are given up, since this import takes their place."""
    run_id: int | None = None
    """Makes another instance of a file that has one."""

    @property
    def choices(self) -> tuple[Choice, ...]:
        """All that the user may choose, the safe one first."""
        return (self.safe, *self.others) if self.safe else self.others


def plan_for(
    request: Request,
    *,
    may_see: Permission,
    may_continue: Permission,
    count_rows: RowCounter | None = None,
) -> Plan:
    """Decide what a request for a batch job, or for its preview, would do.

    An import that the user may not see counts only if it has rows of this file.
    """
    if not (upload := Upload.of(request)):
        return Plan()
    # A repeat of a launch gets the first one's job, which is no earlier import.
    key = request.options.idempotency_key if request.definition is upload.definition else None
    if key and Job.objects.by_idempotency_key(key, upload.tenant):
        return Plan()
    return _Planner(upload, may_see, may_continue, count_rows).plan()


def followed_by_correction(upload: Upload, job: Job) -> list[int] | None:
    """Return `Job.follows` for an import that is resumed with another file."""
    planner = _Planner(upload, lambda job: False, lambda job: False)
    own = Import(upload.definition, job.type, job.instance_key or "")
    # Which earlier imports it follows was chosen when it began.
    since = own.history[-1].id if own.history else 0
    later = {e.id for each in planner.related(own) if each != own for e in each.history[:1]}
    return sorted({*own.follows, *(id for id in later if id > since)}) or job.follows


def skipped_from(table: Table) -> str | None:
    """Of a download of skipped rows, return the name of the file that they came from."""
    records = Side(TableReader(table)).records()
    with suppress(InputError, ImproperlyConfigured), closing(records):
        if (first := next(records, None)) and (origin := origin_of(first.item)):
            return origin[0]
    return None


class _Planner:
    def __init__(
        self,
        upload: Upload,
        may_see: Permission,
        may_continue: Permission,
        count_rows: RowCounter | None = None,
    ) -> None:
        self._count_rows = count_rows
        self._upload, self._parameter = upload, upload.parameter
        self._may_see, self._may_continue = may_see, may_continue

    def plan(self) -> Plan:
        if self._upload.definition.repeatable:
            return self._of_another_file(Plan())
        own, run_id = self._own[-1] if self._own else (None, None)
        if own and (own.is_live or own.is_unfinished) and self._is_read_alike(own):
            return Plan(follows=own.follows, run_id=run_id)
        if undoing := next((each for each in self._overlaps if each.is_being_undone), None):
            return Plan(Case.UNDER_WAY, undoing)
        if own and not self._parameter:
            return self._of_uncompared_file(own, run_id)
        if not self._parameter and (corrected := self._upload.corrected()):
            return self._of_corrected_file(corrected)
        if live := next((each for each in self._overlaps if each.is_live), None):
            return self._under_way(live)
        if own and own.is_unfinished and not own.can_be_followed:
            return Plan(run_id=run_id)  # The restart compares what the options make of the rows.
        return self._of_ended_imports()

    def related(self, *known: Import) -> list[Import]:
        """Return the imports that have rows of this file, and those that follow or precede them."""
        found = [*dict.fromkeys([*known, *self._overlaps, *self._sources])]
        for each in found:  # It grows as it is read.
            ids = {execution.id for execution in each.history}
            later = [other for other in self._candidates if ids.intersection(other.follows)]
            mended = [
                other for name in self._names(each) for other in self._downloads.get(name, ())
            ]
            linked = dict.fromkeys([*later, *mended, *self._followed_by(each)])
            found += [other for other in linked if other not in found]
        return found

    def _of_ended_imports(self) -> Plan:
        overlaps, name = self._overlaps, self._parameter or ""
        unfinished = [each for each in overlaps if each.is_unfinished and overlaps[each].shared]
        written = [each for each in overlaps if each.written]
        plan = Plan(
            follows=self._follows,
            closes=[each.history[0].id for each in unfinished],
            run_id=self._next_run_id,
        )
        same = self._of_same_table
        imported = [each for each in same if each.is_complete]
        others = [each for each in unfinished if each not in same]
        if not (earlier := next(iter(unfinished[:1] * bool(written) + imported + others), None)):
            earlier = next(iter(written), None)
        if not earlier:
            return self._of_another_file(plan)
        is_keyed = bool(written) and all(each.is_keyed(name) for each in written)
        plan = replace(plan, earlier=earlier, is_keyed=is_keyed, is_same_file=earlier in same)
        resume = (Choice.RESUME,) * self._may_resume(earlier)
        case = Case.IMPORTED if earlier in imported else Case.OVERLAPS
        if not all(each.can_be_followed for each in (earlier, *written)):
            safe = Choice.RESUME if resume else None
            return replace(plan, case=case, safe=safe, others=(Choice.ALL_ROWS,), follows=[])
        if self._count_rows and written and not is_keyed:
            most = max(each.written for each in written)
            if (stored := self._count_rows(most)) == 0:
                return replace(plan, case=case, safe=Choice.ALL_ROWS, is_emptied=True)
            plan = replace(plan, lacks_rows=stored is not None and stored < most)
        is_all_in = case is Case.IMPORTED and not earlier.skipped
        if is_all_in and (self._is_read_alike(earlier) or not is_keyed):
            return replace(plan, case=case, others=(Choice.ALL_ROWS,))
        again = (Choice.ALL_ROWS,) * bool(written and not is_keyed)
        return replace(plan, case=case, safe=Choice.NEW_ROWS, others=(*resume, *again))

    def _of_another_file(self, plan: Plan) -> Plan:
        """Warn of an unfinished import, though no row shows that this file corrects it."""
        last = None if self._source or self._own else self._upload.unfinished()
        if not (last and last.job and self._may_see(last.job)):
            return plan
        resume = (Choice.RESUME,) * self._may_resume(last)
        plan = replace(plan, case=Case.UNFINISHED, earlier=last)
        if self._parameter and last.can_be_followed:
            return replace(plan, safe=Choice.ALL_ROWS, others=resume)
        return replace(plan, safe=next(iter(resume), None), others=(Choice.ALL_ROWS,))

    def _of_uncompared_file(self, own: Import, run_id: int | None) -> Plan:
        """Leave it to the queue, which resumes an instance, and refuses one that is closed."""
        is_void = not (own.is_live or own.is_unfinished or own.is_complete or own.written)
        return Plan(run_id=self._next_run_id if is_void else run_id)

    def _of_corrected_file(self, earlier: Import) -> Plan:
        """Only a restart leaves out the loaded rows of a `File`."""
        if earlier.is_live or earlier.is_being_undone:
            return Plan(Case.UNDER_WAY, earlier)
        safe = Choice.RESUME if self._may_resume(earlier) else None
        return Plan(Case.OVERLAPS, earlier, safe, others=(Choice.ALL_ROWS,))

    def _under_way(self, live: Import) -> Plan:
        assert live.job
        is_replaceable = live.job.status in UNCLAIMED and live.can_be_followed
        return Plan(
            Case.UNDER_WAY,
            live,
            Choice.REPLACE if is_replaceable and self._may_continue(live.job) else None,
            is_same_file=live in self._of_same_table,
            follows=self._follows,
        )

    @cached_property
    def _own(self) -> list[tuple[Import, int | None]]:
        """The imports of these very bytes, the oldest first, each with its `run_id`."""
        found = []
        for number in () if self._upload.definition.repeatable else count(1):
            instance = self._upload.instance(run_id := number if number > 1 else None)
            if not (instance.history or instance.is_live):
                break
            found.append((instance, run_id))
        return found

    @cached_property
    def _of_same_table(self) -> list[Import]:
        """Those of them that have read the same sheet, the newest first."""
        name = self._parameter or ""
        own = (each for each, _ in reversed(self._own))
        return [each for each in own if name and each.has_read(name, self._upload.values[name])]

    @property
    def _next_run_id(self) -> int | None:
        return len(self._own) + 1 if self._own else None

    @cached_property
    def _candidates(self) -> list[Import]:
        own = [each for each, _ in reversed(self._own)]
        found = [*self._upload.waiting(), *own, *self._upload.recent()] if self._parameter else []
        name = self._parameter or ""
        # Of an undone import only the kept rows are left, and only without a key could they double.
        return [
            each
            for each in dict.fromkeys(found)
            if not each.is_undone or (each.written and not each.is_keyed(name))
        ]

    @cached_property
    def _overlaps(self) -> dict[Import, Overlap]:
        """The imports of this table, and those that have some of its rows."""
        found, name, searched = {}, self._parameter or "", 0
        for each in self._candidates:
            table = self._upload.values[name]
            # The user waits for this, so only the latest imports are searched throughout.
            overlap = each.overlap(name, table, searches=searched < ROWS_SEARCHED)
            searched += each.written
            if each.has_read(name, table):
                found[each] = overlap._replace(shared=max(overlap.shared, 1))
            elif overlap.loaded or (overlap.shared and (each.is_live or each.is_unfinished)):
                found[each] = overlap
        return found

    @cached_property
    def _source(self) -> str | None:
        return skipped_from(self._upload.values[self._parameter]) if self._parameter else None

    @property
    def _sources(self) -> list[Import]:
        """Of a download of skipped rows, the latest import of a file with the name that it has."""
        candidates = self._candidates if self._source else []
        return [each for each in candidates if self._source in self._names(each)][:1]

    @cached_property
    def _downloads(self) -> dict[str | None, list[Import]]:
        """The imports of skipped rows, by the name of the file that those came from.

        A preview's refused rows may be imported before the file is, and then follow nothing.
        """
        found = defaultdict(list)
        for each in self._candidates:
            table = each.values.get(self._parameter or "")
            if isinstance(table, Table) and each.written and not each.follows:
                found[skipped_from(table)].append(each)
        return found

    def _names(self, earlier: Import) -> list[str]:
        files = (file_in(load.value) for load in earlier.loads(self._parameter or ""))
        return [file.base_name for file in files if file]

    @property
    def _follows(self) -> list[int]:
        with_rows = (each for each in self.related() if each.written and each.can_be_followed)
        return sorted(each.history[0].id for each in with_rows)

    def _followed_by(self, later: Import) -> list[Import]:
        executions = filter(None, map(get_repository().execution, later.follows))
        return [Import(later.definition, e.instance.name, e.instance.key) for e in executions]

    def _is_read_alike(self, earlier: Import) -> bool:
        return all(
            file_in(old := earlier.values.get(name)) and are_read_alike(old, new)
            for name, new in self._upload.files.items()
        )

    def _may_resume(self, earlier: Import) -> bool:
        is_open = earlier.is_unfinished and not self._source
        return bool(is_open and earlier.job and self._may_continue(earlier.job))
