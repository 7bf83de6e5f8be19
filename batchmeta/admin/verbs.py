"""Operations as buttons and as bulk actions. Both call `perform`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.defaultfilters import pluralize
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from batchmeta import conf, operations
from batchmeta.admin import audit
from batchmeta.admin.base import Pages
from batchmeta.admin.lists import ListPages
from batchmeta.exceptions import BatchError
from batchmeta.models import Job
from batchmeta.operations.permissions import OPERATIONS
from batchmeta.reports.search import MOST_LISTED

REFUSALS_SHOWN = 3


@dataclass(frozen=True)
class Verb:
    """How the admin words one operation."""

    name: str
    past_tense: str
    warning: str = ""
    """Shown on a confirmation page first. Only for operations that cannot be undone."""

    def allows(self, request: HttpRequest) -> bool:
        """Whether the user has the operation's permission, on a site that is not read-only."""
        return not conf.get().READ_ONLY and request.user.has_perm(OPERATIONS[self.name])


VERBS = {
    verb.name: verb
    for verb in [
        Verb("stop", "Asked to stop"),
        Verb("restart", "Restarted"),
        Verb(
            "abandon",
            "Abandoned",
            "This closes the instance for good: it can never run again with these parameters. "
            "What it has written stays.",
        ),
        Verb(
            "recover",
            "Recovered",
            "Do this only if its process is dead. The execution is ended, and can go on from its "
            "last committed chunk.",
        ),
        Verb("cancel", "Cancelled"),
        Verb("retry", "Retried"),
        Verb("pause", "Paused"),
        Verb("resume", "Resumed"),
    ]
}


def permitted(request: HttpRequest, names: Iterable[str]) -> list[str]:
    """Return those of the operations that the user may perform."""
    return [name for name in names if VERBS[name].allows(request)]


def perform(
    pages: Pages, request: HttpRequest, verb: Verb, subjects: Sequence[Model], back: str
) -> HttpResponse:
    """Apply a verb to each subject, and go `back` to say how it went. Some verbs ask first."""
    if not verb.allows(request):
        raise PermissionDenied
    if not 0 < len(subjects) <= MOST_LISTED:
        messages.error(request, f"Select from 1 to {MOST_LISTED:,}. Nothing was changed.")
        return HttpResponseRedirect(back)
    noun = f"{subjects[0]._meta.verbose_name}"
    if verb.warning and "confirmed" not in request.POST:
        title = f"{verb.name.capitalize()} {_counted(len(subjects), noun)}?"
        posted = [(key, value) for key, values in request.POST.lists() for value in values]
        asked = {"verb": verb, "subjects": subjects, "posted": posted, "back": back}
        return pages.render(request, "confirm", title, **asked)

    refusals = []
    for subject in subjects:
        try:
            getattr(operations, verb.name)(
                subject.job_id if isinstance(subject, Job) else subject.pk
            )
        except BatchError as refusal:
            refusals.append(str(refusal))
        else:
            audit.record(request.user, subject, verb.past_tense)
    if done := len(subjects) - len(refusals):
        messages.success(request, f"{verb.past_tense}: {_counted(done, noun)}.")
    for reason in refusals[:REFUSALS_SHOWN]:
        messages.error(request, f"Cannot {verb.name}: {reason}")
    if more := len(refusals[REFUSALS_SHOWN:]):
        messages.error(request, f"Cannot {verb.name} {_counted(more, f'more {noun}')}.")
    return HttpResponseRedirect(back)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def bulk_action(name: str) -> Callable[..., HttpResponse]:
    """Make the admin action that applies an operation to the selected rows."""

    def act(pages: Pages, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
        selected = list(queryset[: MOST_LISTED + 1])
        return perform(pages, request, VERBS[name], selected, request.get_full_path())

    act.__name__ = name
    description = f"{name.capitalize()} selected %(verbose_name_plural)s"
    return admin.action(act, permissions=[name], description=description)


def permission_check(name: str) -> Callable[[Pages, HttpRequest], bool]:
    """Make the `has_NAME_permission` method by which Django guards a bulk action."""
    return lambda pages, request: VERBS[name].allows(request)


class OperablePages(ListPages):
    """Gives each bulk action a route for one row, which that row's page posts to."""

    def get_urls(self) -> list[URLPattern]:
        view = require_POST(self.operate_view)
        return [*super().get_urls(), self.route("<object_id>/do/<verb>/", view, "operate")]

    def operate_view(self, request: HttpRequest, object_id: str, verb: str) -> HttpResponse:
        """Apply an operation to one row."""
        row = self.row_or_404(object_id)
        if verb not in [getattr(action, "__name__", action) for action in self.actions or ()]:
            raise Http404("There is no such operation.")
        back = self.url(f"{self.opts.model_name}_change", row.pk)
        return perform(self, request, VERBS[verb], [row], back)
