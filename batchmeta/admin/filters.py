"""The filters of the lists. None queries a large table for its choices."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from batchmeta import conf
from batchmeta.admin.base import TEMPLATES
from batchmeta.definitions import labels, registry
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.statuses import UNCLAIMED, JobStatus
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import Job, clock
from batchmeta.reports import children, overview, search
from batchmeta.templatetags.batchmeta_admin import label
from batchmeta.utils.text import UNSTORABLE

PARAMETERS = {"status", "name", "queue", "parent", "children_of", "label", "from", "until"}
ANY_WAIT = "waiting"
PRESETS = {
    gettext_lazy("Past hour"): timedelta(hours=1),
    gettext_lazy("Past 24 hours"): timedelta(days=1),
    gettext_lazy("Past 7 days"): timedelta(days=7),
}


class ChoiceFilter(admin.SimpleListFilter):
    """A filter with a list of choices, which refuses text that a database cannot compare."""

    def __init__(self, request: HttpRequest, params: Any, model: Any, model_admin: Any) -> None:
        self.pages = model_admin
        super().__init__(request, params, model, model_admin)
        if UNSTORABLE.search(self.value() or ""):
            raise IncorrectLookupParameters

    def offer(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Return names as choices, with the selected one: history may have names the code lacks."""
        return [(name, name) for name in sorted({*names, self.value() or ""} - {""})]


class StatusFilter(ChoiceFilter):
    """Filters by status."""

    title, parameter_name = gettext_lazy("status"), "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        any_wait = [(ANY_WAIT, gettext("Queued or waiting"))] if model_admin.model is Job else []
        labels = {value: label(value) for value, _ in model_admin.status_choices}
        if model_admin.model is Job:
            labels[JobStatus.CANCELLED] = gettext("Cancelled or stopped")
        return [*any_wait, *labels.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if self.value() == ANY_WAIT:
            return queryset.filter(status__in=[*UNCLAIMED, JobStatus.WAITING])
        return self.pages.narrow(queryset, Q(status=self.value())) if self.value() else None


class NameFilter(ChoiceFilter):
    """Filters by the job's name."""

    title, parameter_name = gettext_lazy("name"), "name"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        defined = (
            name
            for name, definition in registry.definitions.items()
            if model_admin.model is Job or isinstance(definition, BatchDefinition)
        )
        return self.offer([*model_admin.known_names(), *(() if conf.get().READ_ONLY else defined)])

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        return queryset.filter(**{self.pages.name_path: self.value()}) if self.value() else None


class QueueFilter(ChoiceFilter):
    """Filters unfinished jobs by queue. No index has the queue of a finished job."""

    title, parameter_name = gettext_lazy("queue, unfinished only"), "queue"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return self.offer(overview.queue_names())

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.live().filter(queue=self.value()) if self.value() else None


class ParentFilter(ChoiceFilter):
    """Filters partitions by parent. It shows only after a link from the parent's page."""

    title, parameter_name = gettext_lazy("parent"), "parent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            (pk, gettext("Partitions of job %(job)s") % {"job": pk}) for pk, _ in self.offer([])
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if (pk := search.as_id(self.value() or "")) is None:
            raise IncorrectLookupParameters
        return queryset.partitions().filter(parent=pk)


class ChildrenFilter(ChoiceFilter):
    """Lists the latest attempts of a step's child jobs, after a link from the parent's page."""

    title, parameter_name = gettext_lazy("step"), "children_of"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(pk, gettext("Child jobs of one step")) for pk, _ in self.offer([])]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if (pk := search.as_id(self.value() or "")) is None:
            raise IncorrectLookupParameters
        return queryset & children.latest_attempts([pk])


class LabelFilter(ChoiceFilter):
    """Filters by labels, which are typed in or come from a link on a job's page."""

    title, parameter_name = gettext_lazy("label"), "label"
    template = f"{TEMPLATES}/parts/label_filter.html"
    problem = ""

    def __init__(self, request: HttpRequest, params: Any, model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self.given = [pair for pair in request.GET.getlist("label") if pair]
        self.others = {k: v for k, v in request.GET.items() if k not in ("label", "p", "e")}

    def has_output(self) -> bool:
        return True

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return []

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        try:
            if len(self.given) > labels.MAX_LABELS:
                raise InvalidParameters({"labels": f"Give at most {labels.MAX_LABELS} labels"})
            return queryset.labelled(**labels.parse(self.given, "="))
        except InvalidParameters as error:
            # List none. Listing all would invite a bulk action on the wrong jobs.
            self.problem = error.errors["labels"]
            return queryset.none()


class MomentField(forms.DateTimeField):
    """A time in the user's zone, with the browser's own picker."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and not 1900 <= value.year <= 9000:
            raise forms.ValidationError(gettext("The year is out of range."))

    def clean(self, value: Any) -> Any:
        moment = super().clean(value)
        return moment and clock.storable(moment)


class PeriodFilter(admin.ListFilter):
    """Filters by a range of time, either preset or typed in."""

    title = gettext_lazy("date")
    template = f"{TEMPLATES}/parts/period_filter.html"
    LOOKUPS = {"from": "gte", "until": "lt"}

    def __init__(self, request: HttpRequest, params: Any, model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self.pages = model_admin
        self.form = forms.Form({key: params.pop(key, [""])[-1] for key in self.LOOKUPS})
        names = {"from": gettext("From"), "until": gettext("Until")}
        self.form.fields = {k: MomentField(label=names[k], required=False) for k in self.LOOKUPS}
        self.form.full_clean()
        self.bounds = {key: value for key, value in self.form.cleaned_data.items() if value}
        if len(self.bounds) == 2 and self.bounds["from"] >= self.bounds["until"]:
            self.form.add_error("until", gettext("“Until” must be later than “From”."))
        self.others = {k: v for k, v in request.GET.items() if k not in (*self.LOOKUPS, "p", "e")}

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[str | None]:
        return list(self.LOOKUPS)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if self.form.errors:
            return queryset.none()  # Listing all would invite a bulk action on them.
        path = self.pages.time_path
        bounds = {f"{path}__{self.LOOKUPS[key]}": value for key, value in self.bounds.items()}
        return self.pages.narrow(queryset, Q(**bounds)) if bounds else None

    def choices(self, changelist: Any) -> Iterator[Any]:
        link = changelist.get_query_string(remove=self.LOOKUPS)
        yield {
            "selected": not (self.bounds or self.form.errors),
            "query_string": link,
            "display": gettext("Any date"),
        }
        for words, span in PRESETS.items():
            start = forms.DateTimeField().prepare_value(timezone.now() - span)
            link = changelist.get_query_string({"from": f"{start:%Y-%m-%dT%H:%M}"}, self.LOOKUPS)
            yield {"selected": False, "query_string": link, "display": words}
