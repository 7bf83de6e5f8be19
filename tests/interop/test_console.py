"""Spring Batch's history in the admin and the API, with and without READ_ONLY."""

import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batchmeta import operations, testing
from batchmeta.exceptions import Unsupported
from batchmeta.models import JobExecution, JobExecutionContext, StepExecutionContext
from batchmeta.repository import get_repository
from tests.admin.pages import ROOT, buttons, read, words
from tests.api.conftest import problem
from tests.interop import vectors
from tests.interop.console import Console
from tests.schema.conftest import scratch  # noqa: F401
from tests.testapp.jobs import one_step

SPRINGS_TABLES = {
    *("batch_job_instance", "batch_job_execution", "batch_job_execution_params"),
    *("batch_job_execution_context", "batch_step_execution", "batch_step_execution_context"),
}


@pytest.fixture
def console(admin_user):
    return Console(admin_user)


@pytest.fixture
def failed(db):
    """Java has committed 9 records, 3 of them skipped, and has counted 3 more that rolled back."""
    return vectors.replay(vectors.read(6)["load"]["read skips"])


@pytest.fixture
def read_only(failed, settings):
    settings.BATCHMETA = {**settings.BATCHMETA, "READ_ONLY": True}


def store(text):
    for model in (JobExecutionContext, StepExecutionContext):
        model.objects.update(**model.columns(text))


@pytest.mark.once
def test_the_page_says_where_a_restart_goes_on(console, failed):
    page, answer = console.execution(failed.pk)
    assert "Resumes at record 10" in page
    assert answer["steps"][0]["context"]["rows.read.count"] == 9


@pytest.mark.once
@pytest.mark.parametrize("sample", ["bytes", "HashSet", "Infinity", "object"])
def test_javas_values_are_shown(console, failed, sample):
    store(vectors.read(6)["default"][sample])
    page, answer = console.execution(failed.pk)
    assert '"value":' in page
    assert list(answer["context"]) == ["value"]


@pytest.mark.once
@pytest.mark.parametrize(
    "text",
    [
        vectors.read(6)["default"]["cycle"],
        "rO0AB!",
        "<map><entry/></map>",
        '{"batchmeta.partition"',
    ],
    ids=["cycle", "not base64", "xml", "cut short"],
)
def test_a_context_that_cannot_be_decoded_is_shown_raw(console, failed, text):
    store(text)
    console.lists("load")
    page, answer = console.execution(failed.pk)
    assert text in page
    assert answer["context"] == answer["steps"][0]["context"] == text
    assert console.api.each("context", f"executions/{failed.pk}/outcomes/") == [
        {"undecodable": text}
    ]


def test_read_only_selects_from_springs_tables_alone(console, failed, read_only):
    with CaptureQueriesContext(connection) as queries:
        assert console.lists("load")["executions"] == [failed.pk]
        page, _ = console.execution(failed.pk)
        call_command("batch", "history", stdout=(printed := StringIO()))
    ours = [query["sql"] for query in queries if "batch_" in query["sql"]]
    assert {sql.split()[0] for sql in ours} == {"SELECT"}
    assert set(re.findall(r"\bbatch_\w+", " ".join(ours))) == SPRINGS_TABLES
    assert "restart" not in page.lower()
    assert "FAILED" in printed.getvalue()


@pytest.mark.once
def test_read_only_offers_history_and_nothing_else(console, failed, read_only):
    index = console.admin.get(ROOT)
    listed = [model["name"] for model in index.context["app_list"][0]["models"]]
    assert listed == ["Executions", "Instances", "Steps"]
    assert "?name=load" in console.admin.get(f"{ROOT}jobexecution/").text
    assert "selected" not in words(console.admin.get(f"{ROOT}jobexecution/"))
    assert buttons(console.admin, f"jobexecution/{failed.pk}/change/") == []
    for page in ("overview/", "catalogue/", "catalogue/one_step/launch/", "job/"):
        assert "With the READ_ONLY setting there is no queue" in read(console.admin, page)
    for route in ("jobs/", "queues/", "workers/", "schedules/", "metrics/"):
        problem(console.api.get(route), 501, "unsupported")


@pytest.mark.once
def test_read_only_refuses_every_change(console, failed, read_only):
    before = get_repository().executions()
    for verb in ("stop", "restart", "abandon", "recover"):
        done = console.admin.post(f"{ROOT}jobexecution/{failed.pk}/do/{verb}/", {"confirmed": 1})
        assert done.status_code == 403
        problem(console.api.post(f"executions/{failed.pk}/{verb}/"), 501, "unsupported")
    problem(console.api.launch("one_step", {"name": "a"}), 501, "unsupported")
    for change in (
        lambda: one_step.enqueue(name="a"),
        lambda: testing.run(one_step, name="a"),
        lambda: operations.stop(failed.pk),
        lambda: operations.abandon(failed.pk),
        lambda: operations.prune(timedelta(0), include_foreign=True),
        lambda: get_repository().delete_execution(failed.pk),
        lambda: JobExecution.objects.get().save(),
    ):
        with pytest.raises(Unsupported, match="READ_ONLY is set"):
            change()
    assert get_repository().executions() == before


@pytest.mark.once
def test_read_only_migrates_nothing(scratch, settings):
    settings.BATCHMETA = {**settings.BATCHMETA, "READ_ONLY": True}
    scratch.migrate()
    assert scratch.relations() == set()
