from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from batchmeta import Cron, File, Secret, job, operations, testing
from batchmeta.definitions import registry
from batchmeta.models import Job, Schedule
from batchmeta.operations.schedules import change_schedule
from tests.api.conftest import ROOT, ok, problem

NEW = {"name": "sync:acme", "type": "double", "expression": "0 3 * * *", "params": {"number": 2}}
ACME = "schedules/sync:acme/"
VERBS = ("add", "change", "delete", "pause", "resume", "run", "view")


def patch(api, body, route=ACME):
    return api.client.patch(ROOT + route, body, content_type="application/json")


def test_a_schedule_from_creation_to_deletion(api, double):
    more = {"zone": "Asia/Tokyo", "expect_within": 7200, "labels": {"tenant": "acme"}}
    response = api.post("schedules/", NEW | more)
    created = ok(response, 201)
    assert created.items() >= (NEW | more | {"in_code": False, "last_status": None}).items()
    assert created["next_tick"].endswith("T18:00:00Z")
    assert ok(api.get(response["Location"])) == created

    changed = ok(patch(api, {"expression": "0 4 * * *", "expect_within": None}))
    assert changed["next_tick"].endswith("T19:00:00Z")
    assert (changed["labels"], changed["expect_within"]) == ({"tenant": "acme"}, None)
    assert ok(patch(api, {"labels": {"team": "x"}}))["labels"] == {"tenant": "acme", "team": "x"}
    assert ok(patch(api, {"labels": {"team": None}})) == changed
    assert ok(api.post(f"{ACME}pause/")).items() >= {"paused": True, "next_tick": None}.items()
    assert ok(api.post(f"{ACME}resume/")) == changed

    once = {"Idempotency-Key": "a"}
    launched = ok(api.post(f"{ACME}run/", **once), 201)
    assert ok(api.post(f"{ACME}run/", **once))["job_id"] == launched["job_id"]
    assert launched["labels"].keys() == {"tenant", "user"}
    assert [each.result for each in testing.drain()] == [4]
    assert ok(api.get(ACME))["last_status"] == "COMPLETED"

    assert api.client.delete(ROOT + ACME).status_code == 204
    problem(api.get(ACME), 404, "not_found")


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"name": "taken"}, "name"),
        ({"name": "code:double"}, "name"),
        ({"name": "a b"}, "name"),
        ({"type": "nope"}, "type"),
        ({"expression": "often"}, "expression"),
        ({"zone": "Mars/Olympus"}, "zone"),
        ({"params": {"number": "two"}}, "params.number"),
        ({"expect_within": "2h"}, "expect_within"),
        ({"expect_within": 1e300}, "expect_within"),
        ({"labels": {"user": "1"}}, "labels"),
        ({"paused": True}, "paused"),
    ],
)
def test_bad_input_names_its_field(api, double, wrong, field):
    operations.schedule("taken", double, Cron("0 1 * * *", params={"number": 1}))
    assert list(problem(api.post("schedules/", NEW | wrong), 400, "invalid")) == [field]
    assert Schedule.objects.get().expression == "0 1 * * *"


def test_every_change_needs_the_right_to_launch_that_job(api, caller, double):
    job(name="other")(lambda number: None)
    ok(api.post("schedules/", NEW), 201)
    permissions = [f"{verb}_schedule" for verb in VERBS]
    stranger = caller(*permissions, "launch_job_other")
    owner = caller(*permissions, "launch_job_double")
    for response in (
        stranger.post("schedules/", NEW | {"name": "new"}),
        patch(stranger, {"type": "other"}),
        patch(owner, {"type": "other"}),
        stranger.client.delete(ROOT + ACME),
        *(stranger.post(f"{ACME}{verb}/") for verb in ("pause", "resume", "run")),
    ):
        problem(response, 403, "permission_denied")
    assert not Job.objects.exists()
    ok(patch(owner, {"expression": "0 4 * * *"}))


def test_a_schedule_in_code_is_paused_and_run_but_not_edited(api):
    job(name="nightly", schedule=Cron("0 3 * * *"))(lambda: None)
    route = "schedules/code:nightly/"
    assert ok(api.post(f"{route}pause/"))["paused"]
    ok(api.post(f"{route}run/"), 201)
    problem(patch(api, {"expression": "0 4 * * *"}, route), 409, "illegal_transition")
    problem(api.client.delete(ROOT + route), 409, "illegal_transition")


def test_a_secret_is_masked_and_kept_but_not_handed_to_another_job(api, double):
    @job
    def other(number: int, token: Secret[str]): ...

    shown = ok(api.post("schedules/", NEW | {"params": {"number": 1, "token": "hunter2"}}), 201)
    assert shown["params"]["token"] == "**********"
    ok(patch(api, {"params": shown["params"] | {"number": 5}}))
    assert list(problem(patch(api, {"type": "other"}), 400, "invalid")) == ["params.token"]

    del registry.definitions["double"]
    assert ok(api.get(ACME))["problem"] == "There is no job named 'double'."
    problem(api.post(f"{ACME}run/"), 409, "illegal_transition")
    assert ok(patch(api, {"type": "other"}))["problem"] == ""
    [queued] = testing.tick(timedelta(days=1))
    assert queued.parameters == {"number": 5, "token": "hunter2"}


def test_parameters_that_no_longer_fit_refuse_a_run(api, double):
    ok(api.post("schedules/", NEW), 201)
    job(name="double")(lambda size: None)
    problem(response := api.post(f"{ACME}run/"), 409, "illegal_transition")
    assert "no longer fit double" in response.json()["detail"]


def test_a_file_is_a_stored_one_unless_python_chose_it(api, tmp_path):
    @job
    def read(file: File, number: int = 0): ...

    (path := tmp_path / "private.csv").touch()
    default_storage.save("in.csv", ContentFile(b"a"))
    body = NEW | {"type": "read", "params": {"file": str(path)}}
    assert list(problem(api.post("schedules/", body), 400, "invalid")) == ["params.file"]

    operations.schedule("sync:acme", read, Cron("0 3 * * *", params={"file": path}))
    ok(patch(api, {"params": {"file": str(path), "number": 1}}))
    changed = ok(patch(api, {"params": {"file": "in.csv"}}))
    assert changed["params"] == {"file": "storage://default/in.csv"}


def test_the_list_is_paged(api, double):
    registry.definitions.clear()
    job(name="z", schedule=[Cron(f"0 {hour} * * *") for hour in range(3)])(lambda: None)
    names = ["a", "A", "b", "B", "c"]
    for name in names:
        operations.schedule(name, "z", Cron("0 3 * * *"))
    for size in (1, 2):
        listed = api.each("name", "schedules/", page_size=size)
        assert [name[:7] for name in listed[:3]] == ["code:z:"] * 3
        assert (len(set(listed)), sorted(listed[3:])) == (8, sorted(names))


def test_the_ticks_are_paged_by_their_time_and_a_job_names_its_schedule(api, double):
    created = ok(api.post("schedules/", NEW | {"expect_within": 60}), 201)
    first = Schedule.objects.get().next_tick - timedelta(days=4)
    Schedule.objects.update(next_tick=first)
    extra = ok(api.post(f"{ACME}run/"), 201)
    testing.tick(first + timedelta(days=2))
    assert extra["schedule"] == {"key": created["key"], "name": "sync:acme"}

    ticks, page = [], {"next": f"{ACME}ticks/?page_size=1"}
    while page["next"]:
        ticks += (page := ok(api.get(page["next"])))["results"]
    assert [(t["kind"], t["count"], t["status"], t["missed"]) for t in ticks] == [
        ("EXTRA", 1, "QUEUED", False),
        ("ENQUEUED", 1, "QUEUED", True),
        ("DROPPED", 2, None, True),
    ]
    assert (ticks[0]["job_id"], ticks[1]["expect_within"]) == (extra["job_id"], 60)
    problem(api.get("schedules/other/ticks/"), 404, "not_found")


def test_a_change_does_not_undo_one_that_came_in_between(api, double, monkeypatch):
    def after_another(*arguments, **options):
        Schedule.objects.update(params={"number": 3})
        return change_schedule(*arguments, **options)

    ok(api.post("schedules/", NEW), 201)
    monkeypatch.setattr("batchmeta.api.views.schedules.change_schedule", after_another)
    assert patch(api, {"expression": "0 4 * * *"}).status_code == 409
    assert Schedule.objects.get().params == {"number": 3}
