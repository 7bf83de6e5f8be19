"""A text parameter gives no user a path on the server that a `Path` parameter would refuse."""

from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from batchmeta import Cron, File, Table, batch_job, operations, partition, testing
from batchmeta.definitions import labels, registry
from batchmeta.models import Job, Schedule
from batchmeta.readers import CsvReader, MultiFileReader
from batchmeta.writers import CsvWriter
from tests.api.conftest import ROOT, caller, ok, problem  # noqa: F401
from tests.imports.test_file_access import ADMIN, SALARIES, TIMES

pytestmark = [pytest.mark.once, pytest.mark.django_db]

REFUSAL = "The parameter 'text' names a path on the server"
SCHEDULING = ("launch_job", "view_schedule", "add_schedule", "change_schedule")
READ = []


@pytest.fixture(autouse=True)
def salaries(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "partitions", dict(registry.partitions))
    monkeypatch.chdir(tmp_path)
    READ.clear()
    for directory in ("hr", "feeds"):
        (tmp_path / directory).mkdir()
    (tmp_path / "feeds/daily.csv").write_text("sku,name\nA,Pipe\n")
    (path := tmp_path / "hr/salaries.csv").write_bytes(SALARIES)
    return str(path)


def read(run, reader):
    run.chunks("load", reader=reader, writer=lambda rows: READ.extend(r["name"] for r in rows))


def part(run, path: str):
    read(run, CsvReader(path))


def define(reader=CsvReader):
    @batch_job
    def load(run, text: str):
        read(run, reader(text))


def assert_refused():
    testing.drain(raise_errors=False)
    assert REFUSAL in Job.objects.latest("pk").error
    assert READ == []


def assert_read(name):
    testing.drain()
    assert READ.pop() == name


@pytest.mark.parametrize(
    ("text", "reader"),
    [
        ("{}/hr/salaries.csv", CsvReader),
        ("hr/salaries.csv", Table),
        (" hr/salaries.csv", lambda text: CsvReader(Path(text.strip()).resolve())),
        ("{}/hr/salaries", lambda text: CsvReader(f"{text}.csv")),
        ("hr", lambda text: CsvReader(Path(text) / "salaries.csv")),
        ("{}/hr", lambda text: MultiFileReader(lambda: sorted(Path(text).glob("*.csv")))),
        ("../hr/salaries.csv", lambda text: CsvReader(Path.cwd() / "feeds" / text)),
        ("{}/hr/salaries.csv", lambda text: CsvReader(Path.cwd() / "feeds" / text)),
        ("../hr", lambda text: CsvReader(Path("feeds", text).resolve() / "salaries.csv")),
        ("x/../..", lambda text: CsvReader(Path("feeds", text).resolve() / "hr/salaries.csv")),
        ("HR/Salaries", lambda text: CsvReader(f"{text.lower()}.csv")),
        ('"{}/hr/salaries.csv"', lambda text: CsvReader(text.strip('"'))),
        ("{}/hr/sala ries.csv", lambda text: CsvReader(text.replace(" ", ""))),
        ("{}/hr/sal", lambda text: CsvReader(f"{text}aries.csv")),
    ],
)
def test_reading_needs_the_permission(caller, tmp_path, text, reader):
    define(reader)
    payload = {"text": text.format(tmp_path)}
    ok(caller("launch_job").launch("load", payload), 201)
    assert_refused()
    ok(caller("launch_job", "use_any_file").launch("load", payload), 201)
    assert_read("earns 90000")


@pytest.mark.parametrize(
    "text",
    [
        *("DE", "feeds", "daily", "daily.csv", "", ".", "/", "a/b", "/about", "/t", "..."),
        *("Wait... and/or see ../notes", "https://example.com/feeds/daily.csv"),
        *("https://example.com/a/../b", "x" * 2500),
    ],
    ids=lambda text: text[:30],
)
def test_ordinary_text_does_not_fail_a_job_that_has_its_own_path(caller, tmp_path, text):
    define(lambda text: CsvReader(tmp_path / "feeds/daily.csv"))
    ok(caller("launch_job").launch("load", {"text": text}), 201)
    assert_read("Pipe")


@pytest.mark.parametrize("value", ["", "other"])
def test_no_caller_sets_the_label(caller, salaries, value):
    define()
    api, preset = caller(*SCHEDULING), {labels.UNTRUSTED: value}
    launch = {"type": "load", "payload": {"text": salaries}, "labels": preset}
    for answer in (api.post("jobs/", launch), api.post("jobs/bulk/", {"jobs": [launch]})):
        assert "is reserved" in str(problem(answer, 400, "invalid"))
    schedule = {"name": "a", "type": "load", "expression": "0 3 * * *", "labels": preset}
    ok(api.post("schedules/", {**schedule, "params": {"text": salaries}}), 201)
    assert Schedule.objects.get().labels == {labels.UNTRUSTED: "text"}


def test_a_job_without_text_gets_no_label(caller):
    @batch_job
    def load(run, file: File, table: Table, count: int): ...

    files = {f"payload.{name}": ContentFile(SALARIES, "a.csv") for name in ("file", "table")}
    launched = ok(caller("launch_job").form(type="load", payload__count=1, **files), 201)
    assert [*launched["labels"]] == ["user"]


def test_a_writer_replaces_no_file(caller, salaries):
    @batch_job
    def export(run, text: str):
        run.chunks("export", reader=[{"n": 1}], writer=CsvWriter(text))

    ok(caller("launch_job").launch("export", {"text": salaries}), 201)
    assert_refused()
    assert [each.read_bytes() for each in Path("hr").iterdir()] == [SALARIES]


@pytest.mark.parametrize("how", ["partitions", "jobs"])
def test_other_texts_and_the_jobs_own_paths_are_allowed(caller, tmp_path, how):
    body = (partition if how == "partitions" else batch_job)(part)

    @batch_job
    def load(run, path: str, page: str, note: str, directory: str = str(tmp_path / "feeds")):
        getattr(run, how)("parts", body, [{"path": f"{directory}/{path}"}])

    payload = {"path": "daily.csv", "page": "/about", "note": "", "directory": f"{tmp_path}/feeds"}
    ok(caller("launch_job").launch("load", payload), 201)
    assert_read("Pipe")


@pytest.mark.parametrize("how", ["partitions", "jobs"])
def test_it_cannot_be_handed_on(caller, salaries, how):
    body = (partition if how == "partitions" else batch_job)(part)

    @batch_job
    def load(run, text: str):
        getattr(run, how)("parts", body, [{"path": text}])

    ok(caller("launch_job").launch("load", {"text": salaries}), 201)
    assert_refused()


def test_a_preview_is_refused_too(caller, salaries):
    define()
    ok(caller("launch_job").launch("load", {"text": salaries}, preview=True), 201)
    assert_refused()


@pytest.mark.parametrize("page", ["catalogue/load/launch/", "schedule/add/?job=load"])
def test_the_admin(client_with, salaries, page):
    define()
    sent = {"job-text": salaries, "do": "launch", **TIMES}
    assert client_with(*SCHEDULING).post(ADMIN + page, sent).status_code == 302
    for schedule in Schedule.objects.all():
        operations.run_schedule(schedule.name)
    assert_refused()


@pytest.mark.parametrize("how", ["restart", "resume"])
def test_a_restart_cannot_bring_it_in(caller, salaries, how):
    def only_first(rows):
        if rows[0]["sku"] != "A":
            raise OSError

    @batch_job(non_identifying={"text"})
    def load(run, table: Table, text: str = "feeds/daily.csv"):
        run.chunks("first", reader=table, writer=only_first, chunk_size=1)
        read(run, CsvReader(text))

    job = load.enqueue(table=operations.upload(ContentFile(b"sku,n\nA,1\nB,2\n", "a.csv")))
    testing.drain(raise_errors=False)
    api = caller("launch_job", "view_jobexecution", "restart_jobexecution")
    sent = {"payload.table": ContentFile(b"sku,n\nA,1\nA,2\n", "b.csv"), "payload.text": salaries}
    if how == "restart":
        api.client.post(f"{ROOT}executions/{job.current().execution_id}/restart/", sent)
    else:
        api.form(type="load", earlier_import="resume", **sent)
    assert_refused()
    assert job.current().attempt_number == 2


def test_nor_can_the_restart_of_a_child(caller, salaries):
    @batch_job(non_identifying={"text"})
    def child(run, text: str):
        read(run, CsvReader(text))

    @batch_job
    def load(run, text: str):
        run.jobs("children", child, [{"text": "feeds/missing.csv"}])

    ok((api := caller("launch_job")).launch("load", {"text": "a note"}), 201)
    testing.drain(raise_errors=False)
    restart = f"executions/{Job.objects.get(type='child').execution_id}/restart/"
    ok(api.post(restart, {"payload": {"text": salaries}}))
    assert_refused()


def test_whoever_last_changed_a_schedules_text_decides(caller, salaries):
    define()
    operations.schedule("a", "load", Cron("0 3 * * *", params={"text": "feeds/daily.csv"}))
    clerk, operator = caller(*SCHEDULING), caller(*SCHEDULING, "use_any_file")

    def change(api, **body):
        ok(api.client.patch(f"{ROOT}schedules/a/", body, "application/json"))
        operations.run_schedule("a")

    change(clerk, expression="0 4 * * *")
    assert_read("Pipe")
    change(clerk, params={"text": salaries})
    assert_refused()
    change(clerk, labels={labels.UNTRUSTED: None})
    assert_refused()
    change(operator, params={"text": "hr/salaries.csv"})
    assert_read("earns 90000")


def test_a_list_too_long_for_a_label_stands_for_all_parameters():
    names = {f"parameter_{n}" for n in range(30)}
    assert labels.untrusted_among(labels.validate(labels.with_untrusted({}, names)), names) == names
