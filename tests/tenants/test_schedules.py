"""A tick belongs to its schedule, and a schedule's name to its tenant."""

from datetime import timedelta

import pytest

from batchmeta import Cron, Secret, batch_job, exceptions, job, operations, testing
from batchmeta.models import Schedule
from batchmeta.operations.schedules import change_schedule
from tests.api.conftest import ok, problem
from tests.tenants.middleware import current, tenant

pytestmark = pytest.mark.django_db


def daily(**params):
    return Cron("0 3 * * *", params=params)


def results_of_a_tick():
    testing.tick(timedelta(days=1))
    return sorted(each.result for each in testing.drain() if each.type == "sync")


def define(decorator=batch_job, **options):
    def sync(run, token: Secret[str] | None = None):
        return f"{current.get()}:{token.get_secret_value()[::-1] if token else ''}"

    return decorator(**options)(sync)


@pytest.mark.parametrize("repeatable", [False, True])
def test_schedules_that_look_alike_each_run(repeatable):
    define(repeatable=repeatable)
    for name in "ab":
        operations.schedule(f"tenant-{name}", "sync", daily(), labels={"tenant": name})
        operations.schedule(f"label-{name}", "sync", daily(), labels={"team": name})
        operations.schedule(f"secret-{name}", "sync", daily(token=f"{name}-terces"))
        operations.schedule(f"twin-{name}", "sync", daily())
    assert results_of_a_tick() == [*[":"] * 4, ":secret-a", ":secret-b", "a:", "b:"]
    assert results_of_a_tick() == []


@pytest.mark.parametrize("kind", ["batch", "plain"])
def test_schedules_in_code_that_look_alike_each_run(kind):
    crons = [
        daily(token="1-terces"),
        daily(token="2-terces"),
        daily(),
        daily(),
        Cron("0 3 * * 0-6"),
    ]
    define(schedule=crons) if kind == "batch" else define(job, schedule=crons, takes_context=True)
    assert results_of_a_tick() == [":", ":", ":", ":secret-1", ":secret-2"]
    assert results_of_a_tick() == []


def test_each_tenant_has_its_own_names():
    define()
    for name in ("a", "b", "", "a"):
        with tenant(name):
            operations.schedule("nightly", "sync", daily())
    with tenant("b"):
        operations.pause_schedule("nightly")
    assert results_of_a_tick() == [":", "a:"]
    with tenant("c"), pytest.raises(exceptions.NotFound):
        operations.unschedule("nightly")
    operations.unschedule("nightly")
    assert sorted(Schedule.objects.values_list("tenant", flat=True)) == ["a", "b"]


def test_an_operator_names_one_of_several_by_its_key(api, admin_client):
    define()
    body = {"name": "nightly", "type": "sync", "expression": "0 3 * * *"}
    for name in "abc":
        created = api.post("schedules/", body | {"labels": {"tenant": name}})
        assert ok(api.get(created["Location"]))["labels"] == {"tenant": name}
    assert len(api.each("name", "schedules/", page_size=1)) == 3
    keys = dict(Schedule.objects.values_list("tenant", "key"))
    assert f"{keys['b']} for b" in problem(api.get("schedules/nightly/"), 400, "invalid")["name"]
    ok(api.post(f"schedules/{keys['a']}/pause/"))
    admin_client.post(f"/admin/batchmeta/schedule/{keys['c']}/do/pause/")
    assert results_of_a_tick() == ["b:"]


def test_a_schedule_that_is_given_to_another_tenant_frees_its_name():
    define()
    first = operations.schedule("nightly", "sync", daily(), labels={"tenant": "a"})
    change_schedule(first.key, "sync", daily(), {"tenant": "b"})
    second = operations.schedule("nightly", "sync", daily(), labels={"tenant": "a"})
    with pytest.raises(exceptions.InvalidParameters, match="of this name already"):
        change_schedule(second.key, "sync", daily(), {"tenant": "b"})
    assert results_of_a_tick() == ["a:", "b:"]
