"""Operations as buttons and as bulk actions. Both call `perform`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, ngettext

from batchmeta import conf, operations
from batchmeta.admin import audit
from batchmeta.admin.base import Pages, keeping_filters
from batchmeta.admin.pages.lists import ListPages
from batchmeta.definitions import tenants
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import BatchError
from batchmeta.models import Job, JobExecution
from batchmeta.operations import rules
from batchmeta.operations.jobs import apply_to_many
from batchmeta.operations.permissions import OPERATIONS
from batchmeta.reports import search

REFUSALS_SHOWN = 3
JOB_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Verb:
    """How the admin words one operation."""

    name: str
    label: Any
    past_tense: str
    """The text for the admin's log, which is stored untranslated."""
    warning: Any = ""
    """Shown on a confirmation page first. Only for operations that cannot be undone."""
    is_shared: bool = False
    """Whether the verb changes what all tenants share. No tenant may then use it."""

    def allows(self, request: HttpRequest) -> bool:
        """Whether the user has the operation's permission, on a site that is not read-only."""
        if self.is_shared and tenants.confined_to():
            return False
        return not conf.get().READ_ONLY and request.user.has_perm(OPERATIONS[self.name])


VERBS = {
    verb.name: verb
    for verb in [
        Verb("stop", gettext_lazy("Stop"), gettext_noop("Asked to stop")),
        Verb("restart", gettext_lazy("Restart"), gettext_noop("Restarted")),
        Verb(
            "abandon",
            gettext_lazy("Abandon"),
            gettext_noop("Abandoned"),
            gettext_lazy(
                "This closes the instance for good: it can never run again with these parameters. "
                "What it has written stays."
            ),
        ),
        Verb(
            "recover",
            gettext_lazy("Recover"),
            gettext_noop("Recovered"),
            gettext_lazy(
                "Do this only if its process is dead. The execution is ended, and can resume from "
                "its last committed chunk."
            ),
        ),
        Verb("cancel", gettext_lazy("Cancel"), gettext_noop("Cancelled")),
        Verb("retry", gettext_lazy("Retry"), gettext_noop("Retried")),
        Verb("pause", gettext_lazy("Pause"), gettext_noop("Paused"), is_shared=True),
        Verb("resume", gettext_lazy("Resume"), gettext_noop("Resumed"), is_shared=True),
    ]
}


def permitted(request: HttpRequest, names: Iterable[str]) -> list[Verb]:
    """Return those of the operations that the user may perform."""
    return [VERBS[name] for name in names if VERBS[name].allows(request)]


def perform(
    pages: Pages, request: HttpRequest, verb: Verb, subjects: Sequence[Model], back: str
) -> HttpResponse:
    """Apply a verb to each subject, and go `back` to say how it went. Some verbs ask first."""
    if not verb.allows(request):
        raise PermissionDenied
    if not subjects:
        messages.error(request, _("Nothing was selected, so nothing was changed."))
        return HttpResponseRedirect(back)
    # "Select all" may take in rows that the user has not seen.
    asks = verb.warning or request.POST.get("select_across") == "1"
    if asks and "confirmed" not in request.POST:
        return _ask(pages, request, verb, subjects, back)

    refusals, done = [], defaultdict(list)
    try:
        for subject, result in _apply(request, verb, subjects):
            if isinstance(result, BatchError):
                refusals.append(str(result))
            else:
                done[_past_tense(verb, result)].append(subject)
    finally:
        for past_tense, changed in done.items():
            audit.record_many(request.user, changed, past_tense)
    for past_tense, changed in done.items():
        messages.success(request, f"{_(past_tense)}: {_counted(len(changed), subjects[0])}.")
    for reason in refusals[:REFUSALS_SHOWN]:
        said = {"verb": verb.label.lower(), "reason": with_listed_ids(reason)}
        messages.error(request, _("Cannot %(verb)s: %(reason)s") % said)
    if more := len(refusals[REFUSALS_SHOWN:]):
        said = {"verb": verb.label.lower(), "subjects": _counted(more, subjects[0])}
        messages.error(request, _("Cannot %(verb)s another %(subjects)s.") % said)
    return HttpResponseRedirect(back)


def with_listed_ids(message: str) -> str:
    """Name jobs by the numbers that the lists show, and not by their UUIDs."""

    def number(match: re.Match[str]) -> str:
        return str(getattr(Job.objects.only("pk").by_job_id(match[0]), "pk", match[0]))

    return JOB_ID.sub(number, message)


def _apply(request: HttpRequest, verb: Verb, subjects: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Apply a verb, and yield each subject with what the operation returned, or its refusal."""
    if isinstance(subjects[0], Job):
        yield from apply_to_many(verb.name, subjects)
        return
    who = {"user": request.user} if verb.name == "pause" else {}
    for subject in subjects:
        try:
            if isinstance(subject, JobExecution):
                rules.require_latest(subject)
            result = getattr(operations, verb.name)(subject.pk, **who)
        except BatchError as refusal:
            result = refusal
        yield subject, result


def _past_tense(verb: Verb, result: Any) -> str:
    if verb.name == "cancel" and result.status != JobStatus.CANCELLED:
        return gettext_noop("Asked to cancel")
    return (
        gettext_noop("Stopped")
        if verb.name == "stop" and not result.is_running
        else verb.past_tense
    )


def _ask(
    pages: Any, request: HttpRequest, verb: Verb, subjects: Sequence[Model], back: str
) -> HttpResponse:
    counted = {"verb": verb.label, "subjects": _counted(len(subjects), subjects[0])}
    return pages.render(  # type: ignore[no-any-return]
        *(request, "confirm", _("%(verb)s %(subjects)s?") % counted),
        verb=verb,
        titles=[pages.title(subject) for subject in subjects],
        # In one field, as Django allows a request only a thousand.
        ids=",".join(str(subject.pk) for subject in subjects),
        posted=[(key, value) for key, values in request.POST.lists() for value in values],
        is_capped=len(subjects) == search.MOST_LISTED,
        back=back,
    )


def _counted(count: int, subject: Model) -> str:
    if isinstance(subject, Job):
        text = ngettext("%(count)s job", "%(count)s jobs", count)
    elif isinstance(subject, JobExecution):
        text = ngettext("%(count)s execution", "%(count)s executions", count)
    else:
        text = ngettext("%(count)s queue", "%(count)s queues", count)
    return text % {"count": f"{count:,}"}


def bulk_action(name: str) -> Callable[..., HttpResponse]:
    """Make the admin action that applies an operation to the selected rows."""

    def act(pages: Pages, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
        if confirmed := request.POST.get("confirmed"):
            # Act on the rows that the confirmation listed, even if the filters now differ.
            ids = map(search.as_id, confirmed.split(",")[: search.MOST_LISTED])
            queryset = pages.model.objects.filter(pk__in=[*ids])
        selected = list(queryset[: search.MOST_LISTED])
        return perform(pages, request, VERBS[name], selected, request.get_full_path())

    act.__name__ = name
    description = format_lazy(
        gettext_lazy("{verb} selected %(verbose_name_plural)s"), verb=VERBS[name].label
    )
    return admin.action(act, permissions=[name], description=description)


def permission_check(name: str) -> Callable[[Pages, HttpRequest], bool]:
    """Make the `has_NAME_permission` method by which Django guards a bulk action."""
    return lambda pages, request: VERBS[name].allows(request)


class OperablePages(ListPages):
    """Gives each bulk action a route for one row, which that row's page posts to."""

    def get_urls(self) -> list[URLPattern]:
        route = self.route("<object_id>/do/<verb>/", self.operate_view, "operate")
        return [*super().get_urls(), route]

    def operate_view(self, request: HttpRequest, object_id: str, verb: str) -> HttpResponse:
        """Apply an operation to one row."""
        row = self.find_row(object_id)
        if verb not in [getattr(action, "__name__", action) for action in self.actions or ()]:
            raise Http404(_("There is no such operation."))
        back = keeping_filters(request, self.url(f"{self.opts.model_name}_change", row.pk))
        if request.method != "POST":
            return HttpResponseRedirect(back)
        return perform(self, request, VERBS[verb], [row], back)
