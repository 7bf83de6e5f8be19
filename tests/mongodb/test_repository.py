"""What the contract leaves to MongoDB's repository: races, its documents, a bad server."""

import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core import checks
from django.core.management import CommandError, call_command
from django.utils import timezone

from batchmeta import exceptions
from batchmeta.databases.mongodb import database
from batchmeta.repository import get_repository
from batchmeta.spring import contexts
from tests.engine.jobs import nothing, one_step
from tests.repository.test_contract import ended, identity, save, skipped, start
from tests.support.mongodb import MongoDB, site_settings

pytestmark = [pytest.mark.db("mongodb"), pytest.mark.usefixtures("mongodb")]

LAUNCHERS = 20


def race(days):
    barrier = threading.Barrier(len(days))

    def launch(day):
        barrier.wait()
        try:
            get_repository().launch(identity(day=day))
        except exceptions.Refusal as refusal:
            return type(refusal).__name__
        return "ok"

    with ThreadPoolExecutor(len(days)) as threads:
        return Counter(threads.map(launch, days))


@pytest.mark.parametrize("before", ["no collections", "no instance", "a failure"])
def test_one_of_twenty_launches_wins(mongodb, before):
    if before == "no collections":
        mongodb.client.drop_database(mongodb)
    elif before == "a failure":
        ended(get_repository(), day="1")
    assert race(["1"] * LAUNCHERS) == {"ok": 1, "JobAlreadyRunning": LAUNCHERS - 1}
    assert len(get_repository().instances()) == len(get_repository().running_executions()) == 1


def test_unrelated_launches_all_win():
    assert race([str(day) for day in range(LAUNCHERS)]) == {"ok": LAUNCHERS}


def test_the_collections_have_spring_batchs_names_and_fields(mongodb):
    repository = get_repository()
    step = start(repository, repository.launch(identity(day="1")))
    save(repository, step, [skipped(1)], '{"a.b":1}', read_skip_count=1)
    assert {counter["_id"]: counter["count"] for counter in mongodb.BATCH_SEQUENCES.find()} == {
        f"BATCH_{name}_SEQ": 1 for name in ("JOB_INSTANCE", "JOB_EXECUTION", "STEP_EXECUTION")
    }
    assert mongodb.BATCH_JOB_INSTANCE.find_one({"jobInstanceId": 1})["jobName"] == "load"
    execution = mongodb.BATCH_JOB_EXECUTION.find_one({"jobExecutionId": 1, "jobInstanceId": 1})
    assert execution["jobParameters"] == [
        {"name": "day", "value": "1", "type": "java.lang.String", "identifying": True}
    ]
    assert execution["executionContext"] == {"map": {"a.b": 1}, "dirty": False}
    stored = mongodb.BATCH_STEP_EXECUTION.find_one({"stepExecutionId": 1, "jobExecutionId": 1})
    assert (stored["name"], stored["readSkipCount"], stored["version"]) == ("step", 1, 1)
    assert stored["exitStatus"] == {"exitCode": "EXECUTING", "exitDescription": ""}


@pytest.mark.parametrize("version", [5, 6])
@pytest.mark.parametrize(
    "context",
    [
        {"$set": {"a.b": "$x"}, "": [1.0, 0.1, 2**40, Decimal("1.10"), None]},
        {"reference": {"$ref": "users", "$id": 1}},
        {"huge": 2**70},
        {"nul\x00": "\ud800"},
    ],
)
def test_a_context_comes_back_as_the_same_text(settings, version, context):
    settings.BATCHMETA = site_settings() | {"SPRING_BATCH_VERSION": version}
    repository, text = get_repository(), contexts.encode(context)
    step = start(repository, repository.launch(identity()))
    save(repository, step, job_context=text, stored_context=text)
    stored = repository.execution(step.execution_id)
    assert stored.stored_context == stored.steps[0].stored_context == text


@pytest.mark.parametrize("use_tz", [True, False])
def test_times_are_utc_and_come_back_as_the_sites(settings, mongodb, use_tz):
    settings.USE_TZ, settings.TIME_ZONE = use_tz, "Asia/Tokyo"
    step = one_step(writer=nothing).run().steps[0]
    assert step.start_time <= step.end_time <= timezone.now() < step.start_time + timedelta(hours=1)
    stored = mongodb.BATCH_STEP_EXECUTION.find_one()
    written = stored["_id"].generation_time.replace(tzinfo=None)
    assert abs(stored["endTime"] - written) < timedelta(hours=1)


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        (None, "is not set"),
        ("mongodb://127.0.0.1", "No default database"),
        ("postgres://127.0.0.1/shop", "must be like mongodb://"),
    ],
)
def test_a_bad_url_fails_a_check(settings, url, problem):
    settings.BATCHMETA = site_settings() | {"MONGODB_URL": url}
    [error] = checks.run_checks(tags=["batchmeta"])
    assert (error.id, problem in error.msg) == ("batchmeta.E003", True)


def test_a_server_that_is_away_is_one_line(settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"mongodb://127.0.0.1:{deaf.getsockname()[1]}/shop?serverSelectionTimeoutMS=1"
        settings.BATCHMETA = site_settings(url)
        with database().client, pytest.raises(CommandError, match=r"^ServerSelectionTimeout.*$"):
            call_command("batch", "history")


def test_a_standalone_server_is_refused(settings):
    with MongoDB(replica_set=False) as server:
        settings.BATCHMETA = site_settings(server.url)
        with database().client, pytest.raises(exceptions.Unsupported, match="replica set"):
            one_step(writer=nothing).run()
