"""Words an import's plan and options for the page: what has happened, and what can be done."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from batchmeta.admin.launching.table_form import TableForm
from batchmeta.imports.plans import Case, Choice, Plan


@dataclass(frozen=True)
class Notice:
    """A plan that needs the user's choice. Without `url`, they may not see the earlier import."""

    plan: Plan
    url: str | None
    advised: Choice | None
    rows_remain: bool = True
    would_stop: bool = False
    """These two are what a preview has found."""

    @property
    def highlighted(self) -> Choice | None:
        """The advised choice, unless it would fail, do nothing, or may leave out deleted rows."""
        is_idle = not (self.rows_remain or self.plan.closes)
        is_doubtful = self.advised is Choice.NEW_ROWS and (is_idle or self.plan.lacks_rows)
        return None if self.would_stop or is_doubtful else self.advised

    @property
    def headline(self) -> str:
        """What has happened."""
        plan, earlier = self.plan, self.plan.earlier
        assert earlier
        if earlier.is_being_undone:
            return _("The undo of an import of these rows has not finished.")
        if earlier.is_undone:
            return _("An import of these rows was undone, but some of its rows were kept.")
        if plan.case is Case.UNDER_WAY and plan.is_same_file:
            return _("An import of this file with other options is under way.")
        if plan.case is Case.UNDER_WAY:
            return _("An import of some of these rows is under way.")
        if plan.case is Case.IMPORTED:
            return _("This file has been imported before.")
        if not earlier.is_unfinished:
            return _("Some rows of this file have been imported before.")
        if plan.is_same_file or not self.url:
            return _("An earlier import of these rows is unfinished.")
        headline = ngettext(
            "An earlier import is unfinished, and has written %(count)s row of another file.",
            "An earlier import is unfinished, and has written %(count)s rows of another file.",
            earlier.written,
        )
        return headline % {"count": f"{earlier.written:,}"}

    @property
    def explanation(self) -> str:
        """What the safe choice does, or why there is none."""
        plan = self.plan
        if plan.safe is Choice.REPLACE:
            return _("It is still waiting, so you can cancel it and import this file in its place.")
        if plan.case is Case.UNDER_WAY:
            return _("Come back when it has ended.")
        if plan.is_emptied:
            return _("The table is empty now, so every row can be imported again.")
        if plan.safe is Choice.ALL_ROWS:
            return _(
                "This file seems to have other rows, so it is imported on its own. Resume that "
                "import instead only if you have changed every row of its file."
            )
        if plan.is_keyed:
            effect = _("Rows that exist are found by their key, so none is added a second time.")
        elif plan.safe is Choice.NEW_ROWS and self.rows_remain:
            effect = _(
                "“Import the remaining rows” leaves out those that were imported earlier, and adds "
                "only the others."
            )
        elif plan.safe is Choice.NEW_ROWS:
            effect = _("No rows remain to be added.")
        else:
            effect = _("A new import of every row could add rows a second time.")
        is_closed = plan.closes and plan.safe is Choice.NEW_ROWS
        sentences = [effect, _("This import takes its place.") if is_closed else ""]
        if plan.lacks_rows:
            sentences.append(_("The table now has fewer rows than were imported."))
        if (
            Choice.ALL_ROWS in plan.others
            and not plan.is_keyed
            and plan.case is not Case.UNFINISHED
        ):
            sentences.append(
                _(
                    "If the rows that were imported earlier have been deleted since, choose "
                    "“Import every row again”. Any that are still there, and that no key finds, "
                    "are added a second time."
                )
            )
        return " ".join(filter(None, sentences))

    @property
    def buttons(self) -> list[tuple[str, str, bool]]:
        """The value and the label of each choice, and whether it is highlighted."""
        is_another = self.plan.case is Case.UNFINISHED
        labels = {
            Choice.NEW_ROWS: _("Import this file")
            if self.plan.is_keyed
            else _("Import the remaining rows"),
            Choice.ALL_ROWS: _("Start a new import") if is_another else _("Import every row again"),
            Choice.RESUME: _("Resume that import with this file"),
            Choice.REPLACE: _("Cancel it and import this file"),
        }
        return [(c.value, labels[c], c is self.highlighted) for c in self.plan.choices]


def worded_options(table: Mapping[str, Any]) -> dict[str, str]:
    """Return the options in a table's payload as its form names them."""
    fields, worded = TableForm(QueryDict(), "", None).fields, {}
    for name, value in table.items():
        if name == "columns" and isinstance(value, Mapping):
            matches = (old if old == new else f"{old} → {new}" for old, new in value.items())
            worded[_("Columns")] = ", ".join(matches)
        elif name != "file":
            field = fields.get(name)
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            label = field.label if field else name.replace("_", " ").capitalize()
            worded[str(label)] = str(dict(getattr(field, "choices", ())).get(text, text))
    return worded
