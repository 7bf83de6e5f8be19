import json

import pytest
from django.db import connection
from django.db.models import Count

from batchmeta.models import Job, JobExecution, JobInstance, Worker
from batchmeta.models.clock import in_utc
from tests.support.processes import wait_until
from tests.testapp import jobs
from tests.testapp.models import Row


def start_workers(processes, count, *arguments, **options):
    started = [processes.worker(*arguments, **options) for _ in range(count)]
    wait_until(lambda: Worker.objects.count() == count, timeout=90)
    return started


@pytest.mark.slow
def test_eight_workers_run_each_of_thousands_of_jobs_once(processes):
    # On SQLite they take turns, which is slow and shows no more.
    count = 500 if connection.vendor == "sqlite" else 5000
    start_workers(processes, 8)
    jobs.record.enqueue_many({"number": n} for n in range(count))
    wait_until(lambda: not Job.objects.live().exists(), timeout=120, pause=0.2)

    assert sorted(Row.objects.values_list("number", flat=True)) == list(range(count))
    assert list(Job.objects.values_list("status").annotate(Count("pk"))) == [("COMPLETED", count)]
    assert Row.objects.values("pid").distinct().count() > 1
    assert all(job.result == 2 * job.payload["number"] for job in Job.objects.all())


def test_jobs_with_one_key_run_one_at_a_time_and_in_order(processes, tmp_path):
    start_workers(processes, 3)
    for number in range(30):
        for key in "abc":
            keyed = jobs.exclusive.using(concurrency_key=key)
            keyed.enqueue(directory=str(tmp_path), key=key, number=number)
    wait_until(lambda: not Job.objects.live().exists())

    for key in "abc":
        ran = Row.objects.filter(tag=key).order_by("pk").values_list("number", flat=True)
        assert list(ran) == list(range(30))


@pytest.mark.slow
def test_each_tick_is_enqueued_once_and_gets_its_own_instance(processes):
    start_workers(processes, 3, env={"TICK": "1"})
    wait_until(lambda: Row.objects.count() >= 3)

    ticks = list(map(in_utc, Job.objects.values_list("scheduled_for", flat=True)))
    assert len(ticks) == len(set(ticks))
    assert {tick.isoformat() for tick in ticks} >= set(
        Row.objects.values_list("tag", flat=True)[:3]
    )
    assert JobInstance.objects.count() >= 3


def launch_twenty(processes, how, names, levels):
    process = processes.python("-m", "tests.worker.launchers", how, names, *levels)
    assert process.finish() == 0
    return json.loads(process.output.splitlines()[-1])


@pytest.mark.parametrize(
    ("how", "levels"),
    [
        ("run", ["SERIALIZABLE"]),
        ("launch", ["SERIALIZABLE"]),
        pytest.param("run", ["READ COMMITTED"], marks=pytest.mark.db("postgresql", "mysql")),
        pytest.param("launch", ["READ COMMITTED"], marks=pytest.mark.db("postgresql", "mysql")),
        pytest.param(
            "restart",
            ["SERIALIZABLE", "READ COMMITTED"],
            marks=pytest.mark.db("postgresql", "mysql"),
        ),
    ],
)
@pytest.mark.slow
def test_twenty_processes_launching_one_instance_make_one_execution(processes, how, levels):
    answers = launch_twenty(processes, how, "same", levels)

    assert answers.pop("ok") == 1
    refusals = (
        {"JobAlreadyRunning", "JobAlreadyComplete"} if how == "run" else {"JobAlreadyRunning"}
    )
    assert set(answers) <= refusals
    assert JobInstance.objects.count() == 1
    assert JobExecution.objects.exclude(status="FAILED").count() == 1


@pytest.mark.slow
def test_twenty_processes_launching_different_instances_all_succeed(processes):
    assert launch_twenty(processes, "run", "different", ["SERIALIZABLE"]) == {"ok": 20}
    assert JobExecution.objects.filter(status="COMPLETED").count() == 20
