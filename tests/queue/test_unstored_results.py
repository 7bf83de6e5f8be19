"""A result that could not be stored never passes for the value."""

import json
from decimal import Decimal
from io import StringIO
from uuid import UUID

import pytest
from django.core import serializers
from django.core.management import call_command
from django.db.models import JSONField, Value
from django.urls import reverse
from django.utils.translation import gettext_lazy

from batchmeta import batch_job, job, testing
from batchmeta.api.serializers.jobs import JobDetail
from batchmeta.engine.preview import StepPreview
from batchmeta.exceptions import ResultNotStored
from batchmeta.lifecycle.completions import complete_many
from batchmeta.models import Job
from batchmeta.tasks.results import to_result
from batchmeta.worker.runners import runner_for
from batchmeta.writers.reporting import Change
from tests.support.queue import claim
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db
NOTE = "Not stored: ValueError: it is longer than 1,000,000 characters"
UNSTORABLE = {
    "long": lambda: ["x" * 1000] * 1001,
    "deep": lambda: json.loads("[" * 40 + "]" * 40),
    "generator": lambda: (n for n in range(3)),
    "queryset": lambda: {"ids": Job.objects.values_list("pk", flat=True)},
    "bytes": lambda: b"abc",
    "object": lambda: [object()],
}


def result_of(value, kind):
    if kind == "batch":
        queued = batch_job(name="returns")(lambda run: value).enqueue()
    else:
        queued = job(name="returns", atomic=kind == "atomic")(lambda: value).enqueue()
    runner = runner_for(*claim())
    runner.run(defer_completion=kind == "in bulk")
    if runner.unrecorded:
        complete_many([runner.job])
    queued.refresh_from_db()
    assert queued.status == "COMPLETED"
    return queued.result


@pytest.fixture
def stored_by_an_earlier_release():
    queued = record.enqueue(number=1)
    testing.drain()
    Job.objects.update(result=Value(NOTE, JSONField()), payload={"args": [], "kwargs": {}})
    return queued.current()


@pytest.mark.parametrize("make", UNSTORABLE.values(), ids=UNSTORABLE)
def test_a_parent_is_not_given_a_note_for_its_childs_result(make):
    child = job(name="child")(lambda wanted: make() if wanted else 1)

    @batch_job
    def parent(run):
        seen.extend(run.jobs("all", child, [{"wanted": False}, {"wanted": True}]).results())

    seen = []
    with pytest.raises(ResultNotStored, match=r"Child 1 .* was not stored\. ValueError: "):
        testing.run(parent)
    assert seen == [1]


@pytest.mark.parametrize("kind", ["plain", "in bulk", "atomic", "batch"])
def test_a_job_completes_and_its_result_cannot_be_used(kind):
    result = result_of("x" * 1_000_001, kind)
    for use in (bool, len, list, int, lambda value: value[0]):
        with pytest.raises(ResultNotStored, match="longer than 1,000,000"):
            use(result)


@pytest.mark.parametrize("kind", ["plain", "in bulk", "atomic", "batch"])
@pytest.mark.parametrize("text", [NOTE, f"Not stored: {NOTE}", "Not stored: see the log"])
def test_text_that_looks_like_a_note_is_a_value(kind, text):
    assert result_of(text, kind) == text


def test_a_value_that_its_text_spells_out_is_stored():
    value = {1: Decimal("1.5"), None: UUID(int=0), "lazy": gettext_lazy("Yes")}
    assert result_of(value, "plain") == {"1": "1.5", "None": str(UUID(int=0)), "lazy": "Yes"}


def test_the_api_and_the_command_give_null_and_the_reason(stored_by_an_earlier_release):
    detail = JobDetail(stored_by_an_earlier_release).data
    call_command("batch", "jobs", "--json", stdout=(printed := StringIO()))
    for each in (detail, detail["latest"], *json.loads(printed.getvalue())):
        assert (each["result"], each["result_error"]) == (None, NOTE.removeprefix("Not stored: "))


def test_a_task_has_no_return_value(stored_by_an_earlier_release):
    result = to_result([stored_by_an_earlier_release], "default")
    assert result.status == "SUCCESSFUL"
    with pytest.raises(ResultNotStored):
        _ = result.return_value


def test_the_admin_says_why(stored_by_an_earlier_release, admin_client):
    url = reverse("admin:batchmeta_job_change", args=[stored_by_an_earlier_release.pk])
    assert "The result was not stored. ValueError" in admin_client.get(url, follow=True).text


def test_it_survives_dumpdata_and_loaddata(stored_by_an_earlier_release):
    [loaded] = serializers.deserialize("json", serializers.serialize("json", Job.objects.all()))
    loaded.save()
    assert Job.objects.get().result.reason == stored_by_an_earlier_release.result.reason


def test_a_preview_shows_the_start_of_a_value_that_is_too_large():
    step = StepPreview()
    step.add([(2, Change("update", "a", {"data": [1, [0] * 1_000_001]}))], [])
    assert step.changes[0]["fields"] == {"data": [1, "[0, 0, 0, 0, 0, 0, ...]…"]}
