"""Wherever a user can name a file, it must be one that they are entitled to."""

import json
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from batchmeta import Cron, File, Secret, Table, batch_job, job, operations, testing
from batchmeta.models import Job, Schedule
from batchmeta.writers import CsvWriter
from tests.api.conftest import ROOT, caller, ok, problem  # noqa: F401
from tests.imports.files import BROKEN, GOOD, content, finish

pytestmark = pytest.mark.once

ADMIN = "/admin/batchmeta/"
SALARIES = b"sku,name\nA,earns 90000\n"
TIMES = {"job-using-name": "a", "job-using-expression": "0 3 * * *", "job-using-zone": "UTC"}


class Tenancy:
    current = ""

    def on_enqueue(self, labels):
        if self.current:
            labels["tenant"] = self.current


def send(api, data=SALARIES):
    return ok(api.client.post(f"{ROOT}uploads/", {"file": ContentFile(data, "a.csv")}))["file"]


@pytest.fixture(params=["bare name", "stored name", "another's upload", "export", "path"])
def foreign(request, caller, tmp_path):
    """The name of a file that exists, and that is not the user's."""

    @batch_job
    def export(run):
        rows = [{"sku": "A", "name": "earns 90000"}]
        run.chunks("out", reader=rows, writer=CsvWriter(file := run.output("out.csv")))
        run.context["file"] = str(file)

    default_storage.save("hr/salaries.csv", ContentFile(SALARIES))
    return {
        "bare name": lambda: "hr/salaries.csv",
        "stored name": lambda: "storage://default/hr/salaries.csv",
        "another's upload": lambda: send(caller("launch_job")),
        "export": lambda: testing.run(export).context["file"],
        "path": lambda: default_storage.path("hr/salaries.csv"),
    }[request.param]()


@pytest.mark.parametrize("box", ["job-table_stored", "job-table_kept"])
@pytest.mark.slow
def test_no_page_shows_or_takes_it(articles, client_with, shops, foreign, box):
    client = client_with("launch_job", "view_schedule", "add_schedule", "add_product", view=False)
    sent = {"job-table": SimpleUploadedFile("mine.csv", content(BROKEN)), "job-limit": 0}
    client.post(f"{ADMIN}catalogue/articles/launch/", sent)
    failed = finish(Job.objects.get(type="articles"))
    jobs = Job.objects.count()
    for page in (
        f"{ADMIN}catalogue/articles/launch/",
        f"{ADMIN}catalogue/launches/{failed.root_job_id}/correct/",
        f"{ADMIN}schedule/add/?job=articles",
        "/admin/imports/product/import/",
    ):
        for button in ("show", "preview", "launch"):
            shown = client.post(page, {box: foreign, "job-limit": 3, "do": button, **TIMES}).text
            assert "There is no such file" in shown, page
            assert "earns" not in shown
    assert (Job.objects.count(), Schedule.objects.count()) == (jobs, 0)


def test_no_route_takes_it(articles, caller, foreign):
    api = caller(
        "launch_job",
        "view_schedule",
        "add_schedule",
        "change_schedule",
        "view_jobexecution",
        "restart_jobexecution",
    )
    mine = {"table": send(api, content(BROKEN))}
    ok(api.launch("articles", mine), 201)
    failed = finish(Job.objects.get(type="articles"))
    schedule = {"name": "a", "type": "articles", "expression": "0 3 * * *"}
    ok(api.post("schedules/", {**schedule, "params": mine}), 201)
    for payload in ({"table": foreign}, {"table": {"file": foreign, "delimiter": ","}}):
        for response in (
            api.launch("articles", payload),
            api.form(type="articles", payload=json.dumps(payload)),
            api.post("jobs/bulk/", {"jobs": [{"type": "articles", "payload": payload}]}),
            api.post(f"executions/{failed.execution_id}/restart/", {"payload": payload}),
            api.post("schedules/", {**schedule, "name": "b", "params": payload}),
            api.client.patch(f"{ROOT}schedules/a/", {"params": payload}, "application/json"),
        ):
            assert "There is no such file" in str(problem(response, 400, "invalid"))


@pytest.mark.parametrize(
    ("annotation", "wrap"),
    [
        (str, str),
        (Secret[str], str),
        (dict, lambda name: {"file": name}),
        (list[File], lambda name: [name]),
        (dict[str, Table], lambda name: {"key": name}),
    ],
)
def test_it_cannot_hide_in_another_type(caller, annotation, wrap):
    @job
    def take(value: annotation): ...

    owner, other = caller("launch_job"), caller("launch_job")
    payload = {"value": wrap(send(owner))}
    problem(other.launch("take", payload), 400, "invalid")
    ok(owner.launch("take", payload), 201)
    assert send(other) == send(owner), "Whoever has the bytes has the upload."
    ok(other.launch("take", payload), 201)


def test_a_path_on_the_server_needs_the_permission(caller):
    @job
    def take(directory: Path = Path("/srv/feeds")): ...

    clerk = caller("launch_job")
    ok(clerk.launch("take", {"directory": "/srv/feeds"}), 201)
    problem(clerk.launch("take", {"directory": "/srv/hr"}), 400, "invalid")
    ok(caller("launch_job", "use_any_file").launch("take", {"directory": "/srv/hr"}), 201)


def test_the_permission_allows_any_stored_file(articles, client_with, foreign):
    page = f"{ADMIN}catalogue/articles/launch/"
    assert "job-table_stored" not in client_with("launch_job").get(page).text
    shown = client_with("launch_job", "use_any_file").post(
        page, {"job-table_stored": foreign, "do": "show"}
    )
    assert "job-table_stored" in shown.text
    assert ("earns 90000" in shown.text) == (not foreign.startswith("/"))


def test_an_operator_corrects_a_job_and_keeps_its_upload(articles, caller):
    ok(
        (clerk := caller("launch_job")).launch("articles", {"table": send(clerk, content(BROKEN))}),
        201,
    )
    failed = finish(Job.objects.get())
    operator = caller("launch_job", "view_jobexecution", "restart_jobexecution")
    payload = {"table": {"file": failed.payload["table"], "null_values": ["-"]}}
    response = operator.post(f"executions/{failed.execution_id}/restart/", {"payload": payload})
    assert response.status_code < 300, response.content


def test_a_schedules_file_does_not_pass_to_another_job(articles, caller):
    @job
    def show(table: File): ...

    default_storage.save("hr/salaries.csv", ContentFile(SALARIES))
    params = {"table": "storage://default/hr/salaries.csv"}
    operations.schedule("a", articles, Cron("0 3 * * *", params=params))
    change = caller("launch_job", "view_schedule", "change_schedule").client.patch
    ok(change(f"{ROOT}schedules/a/", {"expression": "0 4 * * *"}, "application/json"))
    problem(change(f"{ROOT}schedules/a/", {"type": "show"}, "application/json"), 400, "invalid")


@pytest.mark.parametrize("is_superuser", [False, True])
def test_an_upload_belongs_to_its_tenant(articles, caller, settings, monkeypatch, is_superuser):
    settings.BATCHMETA = {"MIDDLEWARE": [f"{__name__}.Tenancy"]}
    # One user, as under django-tenants, where each schema has a user 1.
    api = caller("launch_job", is_superuser=is_superuser)
    default_storage.save("hr/salaries.csv", ContentFile(SALARIES))
    names = {}
    for tenant in ("", "a", "b"):
        monkeypatch.setattr(Tenancy, "current", tenant)
        names[tenant] = send(api, content(GOOD))
    assert len(set(names.values())) == 3
    for name in (names[""], names["a"], "hr/salaries.csv"):
        problem(api.launch("articles", {"table": name}), 400, "invalid")
    ok(api.launch("articles", {"table": names["b"]}), 201)
