"""Words an import's plan for the page: what has happened, and what each button would do."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from batchmeta.imports.plans import Case, Choice, Plan


@dataclass(frozen=True)
class Notice:
    """A plan that needs the user's choice. Without `url`, they may not see the earlier import."""

    plan: Plan
    url: str | None
    highlighted: Choice | None

    @property
    def headline(self) -> str:
        """What has happened."""
        plan, earlier = self.plan, self.plan.earlier
        assert earlier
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
        headline = _(
            "An earlier import is unfinished, and has written %(count)s rows of another file."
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
        if plan.safe is Choice.ALL_ROWS:
            return _(
                "This file seems to have other rows, so it is imported on its own. Resume that "
                "import instead only if you have changed every row of its file."
            )
        if plan.is_keyed:
            effect = _("Rows that exist are found by their key, so none is added a second time.")
        elif plan.safe is Choice.NEW_ROWS:
            effect = _(
                "The rows that are already imported stay as they are, and only the others are "
                "added. Importing every row would add those a second time."
            )
        else:
            effect = _("A new import of every row could add rows a second time.")
        is_closed = plan.closes and plan.safe is Choice.NEW_ROWS
        return f"{effect} {_('This import takes its place.')}" if is_closed else effect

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
