import re
from datetime import UTC, datetime, timedelta
from typing import Literal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batchmeta import Cron, File, Secret, job, operations, testing
from batchmeta.definitions import registry
from batchmeta.models import Job, Schedule, clock
from batchmeta.reports.schedules import state_of
from tests.admin.pages import ROOT, buttons, post, read

pytestmark = pytest.mark.django_db

TIMES = {"job-using-expression": "0 3 * * *", "job-using-zone": "Asia/Tokyo"}
EVERY_VERB = [f"{verb}_schedule" for verb in ("add", "change", "delete", "pause", "resume", "run")]


@pytest.fixture
def acme():
    @job
    def sync(tenant: str, token: Secret[str] | None = None): ...

    params = {"tenant": "<b>acme</b>", "token": "hunter2"}
    row = operations.schedule("acme", sync, Cron("0 3 * * *", zone="Asia/Tokyo", params=params))
    return f"schedule/{row.key}/"


def test_the_last_job_has_its_real_status_and_times_are_in_the_schedules_zone(admin_client, acme):
    [queued] = testing.tick(timedelta(days=1))
    tick = f"{clock.in_utc(queued.scheduled_for) + timedelta(hours=9):%Y-%m-%d} 03:00:00 JST"
    for path in ("overview/", "schedule/", f"{acme}change/"):
        assert f"Queued {tick}" in read(admin_client, path)
    testing.drain()
    Schedule.objects.update(next_tick=clock.from_now(-60))
    for path in ("overview/", "schedule/", f"{acme}change/"):
        text = read(admin_client, path)
        assert f"Completed {tick}" in text
        assert "JST Overdue 1 min" in text
        assert "<b>acme</b>" in text
        assert "hunter2" not in text
    assert "hunter2" not in admin_client.get(f"{ROOT}{acme}edit/").text


@pytest.mark.parametrize("lacking", [*EVERY_VERB, "launch_job"])
def test_each_change_needs_its_permission_and_the_right_to_launch(client_with, acme, lacking):
    client = client_with(*{*EVERY_VERB, "launch_job"} - {lacking})
    offered = buttons(client, f"{acme}change/")
    for verb in ("run", "pause", "delete"):
        assert (verb in offered) == (lacking not in (f"{verb}_schedule", "launch_job"))
    paths = {"add": "schedule/add/?job=sync", "change": f"{acme}edit/"}
    paths |= {verb: f"{acme}do/{verb}/" for verb in ("pause", "resume", "run")}
    for verb, path in (paths | {"delete": f"{acme}delete/"}).items():
        refused = client.post(ROOT + path).status_code == 403
        assert refused == (lacking in (f"{verb}_schedule", "launch_job"))


def test_without_the_view_permission_there_is_no_page(client_with, acme):
    client = client_with(*EVERY_VERB, "launch_job", view=False)
    for path in ("schedule/", "schedule/add/", "schedule/preview/", f"{acme}change/"):
        assert client.get(ROOT + path).status_code == 403


def test_a_schedule_in_code_is_paused_and_run_but_not_edited(admin_client):
    job(name="nightly", schedule=Cron("0 3 * * *"))(lambda: None)
    page = f"schedule/{state_of('code:nightly').key}/"
    assert "defined in code" in read(admin_client, f"{page}change/")
    assert buttons(admin_client, f"{page}change/") == ["run", "pause"]
    assert "Paused by admin" in post(admin_client, f"{page}do/pause/")
    for _ in range(2):
        assert "has queued job" in post(admin_client, f"{page}do/run/", click="a")
    read(admin_client, f"{page}change/")
    assert admin_client.get(f"{ROOT}{page}do/run/").status_code == 302
    assert Job.objects.count() == 1
    for path in ("edit/", "delete/"):
        assert admin_client.post(ROOT + page + path).status_code == 403


def test_each_error_stands_beside_its_field_and_nothing_is_saved(admin_client, acme):
    @job
    def named(name: int, zone: str): ...

    data = {"job-name": "x", "job-zone": "z", "job-using-name": "a b", "job-using-labels": "a"}
    data |= {"job-using-expression": "x", "job-using-zone": "y", "job-using-expect_within": "2"}
    form = admin_client.post(f"{ROOT}schedule/add/?job=named", data).context["form"]
    assert {f"job-{name}" for name in form.errors} == data.keys() - {"job-zone"}

    taken = {"job-using-name": "acme", "job-name": "1", "job-zone": "z", **TIMES}
    assert "of this name already" in post(admin_client, "schedule/add/?job=named", **taken)
    assert Schedule.objects.get().type == "sync"


def test_an_edit_keeps_exactly_what_was_not_touched(admin_client, tmp_path):
    @job
    def exact(
        file: File,
        since: datetime,
        note: str,
        token: Secret[str] | None = None,
        ids: list[int] = (),
        mode: Literal["a", "b"] = "a",
        full: bool = True,
    ): ...

    params = {"file": tmp_path / "in.csv", "since": datetime(2026, 1, 1, 1, 2, 3, 4, UTC)}
    params |= {"note": " two\nlines ", "token": "hunter2", "ids": [1], "mode": "b", "full": False}
    options = {"expect_within": timedelta(seconds=12345), "labels": {"tenant": " a "}}
    row = operations.schedule("a", exact, Cron("0 1 * * *", params=params), **options)
    path, before = f"schedule/{row.key}/edit/", Schedule.objects.values().get()
    since = re.search(r'name="job-since" value="(.*?)"', admin_client.get(ROOT + path).text)[1]
    sent = {"job-since": since, "job-note": " twolines ", "job-ids": "[1]", "job-mode": "b"}
    sent |= {"job-using-expect_within": "12345s", "job-using-labels": "tenant= a ", **TIMES}

    assert "is saved" in post(admin_client, path, **sent)
    changed = {
        name for name, value in Schedule.objects.values().get().items() if value != before[name]
    }
    assert changed == {"expression", "zone", "next_tick"}

    post(admin_client, path, **sent | {"job-clear-token": "on", "job-full": "on", "job-note": "n"})
    del before["params"]["token"]
    assert Schedule.objects.get().parameters == before["params"] | {"full": True, "note": "n"}


def test_a_parameter_that_is_left_at_its_default_follows_the_code(admin_client):
    @job
    def report(
        limit: int = 10, full: bool = False, since: datetime | None = None, top: int = 3
    ): ...

    row = operations.schedule("a", report, Cron("0 1 * * *"))
    post(admin_client, f"schedule/{row.key}/edit/", **{"job-limit": "10", "job-top": "4"}, **TIMES)
    assert Schedule.objects.get().params == {"top": 4}


def test_a_file_is_uploaded_and_never_a_path(admin_client, settings, tmp_path):
    @job
    def size(file: File):
        return file.size()

    settings.MEDIA_ROOT = tmp_path / "media"
    (private := tmp_path / "private.csv").touch()
    path, data = "schedule/add/?job=size", {"job-using-name": "a", **TIMES}
    refused = post(admin_client, path, **data, **{"job-file_stored": str(private)})
    assert "There is no such file" in refused
    post(admin_client, path, **data, **{"job-file": SimpleUploadedFile("in.csv", b"abc")})
    testing.tick(timedelta(days=1))
    assert testing.drain()[0].result == 3


def test_a_schedule_whose_job_is_gone_says_so_and_can_be_given_another(admin_client, acme):
    del registry.definitions["sync"]

    @job
    def pull(customer: str, token: Secret[str]): ...

    assert "acme Cannot run" in read(admin_client, "schedule/", attention="")
    assert "There is no job named 'sync'" in read(admin_client, f"{acme}change/")
    assert "Nothing was done" in post(admin_client, f"{acme}do/run/")
    assert "Choose the job" in read(admin_client, f"{acme}edit/")
    assert "no longer takes: tenant" in read(admin_client, f"{acme}edit/", job="pull")
    post(admin_client, f"{acme}edit/?job=pull", **TIMES, **{"job-customer": "acme"})
    assert Schedule.objects.get().parameters == {"customer": "acme", "token": "hunter2"}
    assert "No schedule matches" in read(admin_client, "schedule/", attention="")


def test_the_list_is_searched_and_paged_with_a_fixed_number_of_queries(admin_client, acme):
    def queries():
        testing.tick(timedelta(days=1))
        with CaptureQueriesContext(connection) as made:
            read(admin_client, "schedule/")
        return len(made)

    few = queries()
    for number in range(55):
        operations.schedule(f"n{number:02}", "sync", Cron("0 3 * * *", params={"tenant": "a"}))
    assert queries() == few
    assert re.findall(r"\bn\d\d", read(admin_client, "schedule/", p=2))[0] == "n49"
    assert re.findall(r"\bn\d\d", read(admin_client, "schedule/", q="N07")) == ["n07"]
    assert "No schedule matches" in read(admin_client, "schedule/", q="\0")
    assert "All 56" in read(admin_client, "overview/")
    assert admin_client.get(f"{ROOT}schedule/%00/change/").url == f"{ROOT}schedule/"


def test_a_form_that_was_opened_before_another_edit_saves_nothing(admin_client, acme):
    def version(page):
        return re.search(r'name="version" value="(\w+)"', page.text)[1]

    path = f"{acme}edit/"
    opened = {"version": version(admin_client.get(ROOT + path)), **TIMES}
    assert "is saved" in post(admin_client, path, **opened, **{"job-tenant": "colleague"})
    refused = admin_client.post(ROOT + path, opened | {"job-tenant": "mine"})
    assert "Somebody else has changed acme" in refused.text
    assert version(refused) == opened["version"]
    assert Schedule.objects.get().params["tenant"] == "colleague"


def test_the_page_lists_the_ticks_and_a_job_leads_back_to_it(admin_client, acme):
    hour = timedelta(hours=1)
    cron = Cron("0 * * * *", params={"tenant": "a"}, expect_within=hour)
    row = operations.schedule("acme", "sync", cron)
    Schedule.objects.update(next_tick=row.next_tick - 6 * hour)
    assert "Saving a change first queues the due tick" in read(admin_client, f"{acme}edit/")
    [queued] = testing.tick(row.next_tick - 3 * hour)
    Schedule.objects.update(next_tick=row.next_tick)
    operations.schedule("acme", "sync", cron, expect_within=9 * hour)

    text = read(admin_client, f"{acme}change/")
    assert "did not complete within 1 h. Its job has still not ended." in text
    assert "and 2 after it Dropped Missed No worker got to it" in text
    testing.drain()
    Job.objects.filter(pk=queued.pk).update(completion_time=queued.scheduled_for + 3 * hour)
    text = read(admin_client, f"{acme}change/", missed="")
    assert re.search("Completed 2 h late Missed Ended .*, 3 h after the tick", text)
    assert f"job/{queued.job_id}/change/" in admin_client.get(f"{ROOT}{acme}change/").text
    assert f'{acme}change/">acme</a>' in admin_client.get(f"{ROOT}job/{queued.pk}/change/").text
