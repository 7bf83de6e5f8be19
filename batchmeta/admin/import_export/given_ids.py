"""Guards a table's numbering against a mistyped id, which new rows would follow for good."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from batchmeta.results.notes import NOTICES
from batchmeta.writers.model import ids
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.target import Target
from batchmeta.writers.step import StepWrites

NOTE = "given_ids"


class GivenIds:
    """The ids in a chunk that are above those which the table had before the import."""

    def __init__(self, target: Target, rows: Rows, step: StepWrites) -> None:
        self._target, self._step = target, step
        self._above: dict[int, int] = {}
        self.errors: dict[int, Exception] = {}
        """By place, the rows whose id would use up most of the numbers that are left."""
        if not (field := ids.automatic_id(target)) or field.attname not in rows.columns:
            return
        _least, end = target.connection.ops.integer_field_range(field.get_internal_type())
        if NOTE not in step.notes:
            # A row at the very end of the range is a special one, which numbering passes over.
            ordinary = target.table.filter(**{f"{field.attname}__lt": end})
            last = ordinary.order_by(field.attname).values_list(field.attname, flat=True).last()
            step.notes[NOTE] = {"before": last or 0, "highest": 0, "count": 0}
        before = step.notes[NOTE]["before"]
        for place, id in zip(rows.places, rows.column(field), strict=True):
            if not isinstance(id, int) or id <= before:
                continue
            if id <= (before + end) // 2:
                self._above[place] = id
            elif not target.table.filter(**{field.attname: id}).exists():
                self.errors[place] = ValidationError({field.name: _too_high(id, before)})

    def note_jump(self, refused: Collection[int]) -> None:
        """Give the step a notice if the ids that it has taken so far leave numbers out."""
        if not (taken := [id for place, id in self._above.items() if place not in refused]):
            return
        seen = self._step.notes[NOTE]
        seen.update(highest=max(seen["highest"], *taken), count=seen["count"] + len(taken))
        # This chunk may have filled the gap that an earlier one left.
        self._step.notes.get(NOTICES, {}).pop(NOTE, None)
        if seen["highest"] > seen["before"] + seen["count"]:
            message = _(
                "This file makes the highest id jump from %(before)s to %(highest)s. New %(rows)s "
                "are numbered from there on, even after an undo. If an id is a mistake, correct "
                "it, or empty its cell."
            )
            rows = self._target.meta.verbose_name_plural
            self._step.add_notice(NOTE, message % {**seen, "rows": rows})


def _too_high(id: int, before: int) -> ValidationError:
    message = _(
        "The id %(id)s is too high: the highest so far is %(before)s, and it would use up most of "
        "the numbers that are left for new rows. Correct it, or empty this cell to add the row."
    )
    return ValidationError(message, "max_value", {"id": id, "before": before})
