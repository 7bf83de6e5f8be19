"""The query in the scaler's manifest asks for workers exactly while one has something to do."""

from datetime import date, timedelta
from functools import cache

import pytest
from django.db import connection
from django.db.models import F

from batchmeta import Cron, Rate, Retry, batch_job, job, operations
from batchmeta.models import Job, JobExecution, RateWindow, Schedule, Tick
from batchmeta.models.clock import from_now
from batchmeta.queue import admission
from batchmeta.worker.maintenance import Maintenance
from tests.deploy import manifests
from tests.support.queue import claim, expire, run
from tests.testapp.jobs import load_parts, record

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.django_db]

HOUR, SOON = timedelta(hours=1), 30
trigger = cache(manifests.trigger)


def demand():
    with connection.cursor() as cursor:
        cursor.execute(trigger()["query"])
        [(number,)] = cursor.fetchall()
    return number


def maintain():
    Maintenance(()).run_once()


def work():
    """Do what a worker would, for as long as the scaler asks for one."""
    for _ in range(20):
        if not demand():
            return
        maintain()
        for claimed in claim():
            run(claimed)
    pytest.fail("The workers would never be scaled to zero.")


def enqueue(count=1, **options):
    return [record.using(**options).enqueue(number=n) for n in range(count)]


def states(jobs):
    return [each.current().status for each in jobs]


def waiting_parent(child=record, **options):
    @batch_job
    def parent(run):
        run.jobs("each", child, [{"number": 1}, {"number": 2}], **options)

    queued = parent.enqueue()
    assert run(*claim()).status == "WAITING"
    maintain()
    return queued.current()


def test_ready_and_running_jobs_are_counted():
    assert demand() == 0
    jobs = [*enqueue(3), *enqueue(2, fair_key="acme", queue="mail")]
    assert demand() == 5
    running = claim()
    assert (len(running), demand()) == (5, 5)
    operations.cancel(jobs[0].job_id)
    operations.pause("mail")
    assert demand() == 5
    for each in running:
        run(each)
    assert demand() == 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fair_key": "a"},
        {"run_after": timedelta()},
        {"concurrency_key": "a"},
        {"rate": Rate(5, 1)},
    ],
    ids=lambda options: "".join(options) or "plain",
)
@pytest.mark.parametrize("maintained", [False, True])
def test_a_paused_queue_keeps_no_worker(options, maintained):
    jobs = enqueue(2, **options)
    if maintained:
        maintain()
    operations.pause("default")
    assert demand() == 0
    operations.resume("default")
    work()
    assert states(jobs) == ["COMPLETED"] * 2


def test_a_worker_starts_shortly_before_a_delayed_job():
    enqueue(3, run_after=HOUR)
    assert demand() == 0
    Job.objects.update(not_before=from_now(SOON))
    assert demand() == 1


def test_a_retry():
    @job(takes_context=True, retry=Retry(attempts=2, backoff=3600))
    def flaky(context):
        assert context.attempt == 2

    queued = flaky.enqueue()
    work()
    assert states([queued]) == ["RETRY_PENDING"]
    Job.objects.update(not_before=from_now(-1))
    work()
    assert states([queued]) == ["COMPLETED"]


def test_an_expired_lease():
    jobs = enqueue()
    expire(*claim())
    work()
    assert states(jobs) == ["COMPLETED"]


def test_a_full_rate_keeps_no_worker_until_it_has_room():
    jobs = enqueue(2, rate=Rate(1, HOUR))
    [first] = claim()
    admission.note_starts({first: 0})
    run(first)
    assert (jobs[1].current().gate, demand()) == ("THROTTLED", 0)
    RateWindow.objects.update(started=[], due_at=from_now(-1))
    work()
    assert states(jobs) == ["COMPLETED"] * 2


def test_a_line_counts_as_its_holder_and_is_served_if_that_is_deleted():
    holder, *line = enqueue(queue="mail", concurrency_key="a") + enqueue(2, concurrency_key="a")
    maintain()
    assert demand() == 1
    operations.pause("mail")
    assert demand() == 0
    holder.delete()
    work()
    assert states(line) == ["COMPLETED"] * 2


def test_a_schedule_made_at_run_time_and_its_deadline():
    far_month = (date.today().month + 5) % 12 + 1
    yearly = Cron(f"0 0 1 {far_month} *", params={"number": 1})
    operations.schedule("yearly", "record", yearly, expect_within=HOUR)
    Schedule.objects.update(next_tick=from_now(3600))
    assert demand() == 0
    Schedule.objects.update(next_tick=from_now(SOON))
    assert demand() == 1
    operations.pause_schedule("yearly")
    assert demand() == 0

    operations.resume_schedule("yearly")
    Schedule.objects.update(next_tick=F("next_tick") - timedelta(days=367))
    work()
    assert states(Job.objects.all()) == ["COMPLETED"]

    tick = Tick.objects.create(schedule_key="a", scheduled_for=from_now(0), due_at=from_now(3600))
    assert demand() == 0
    Tick.objects.filter(pk=tick.pk).update(due_at=from_now(-1))
    work()
    assert not Tick.objects.unchecked().exists()


@pytest.mark.parametrize("max_parallel", [None, 1])
def test_a_parent_whose_children_ended_without_telling_it(max_parallel):
    # In this test's transaction nothing follows a commit, as when the process dies just then.
    parent = waiting_parent(max_parallel=max_parallel)
    for child in claim():
        run(child)
    assert (claim(), demand()) == ([], 1)
    work()
    assert states([parent]) == ["COMPLETED"]


def test_a_parent_whose_children_are_paused_keeps_no_worker_unless_it_is_stopped():
    parent = waiting_parent(record.using(queue="mail"), max_parallel=1)
    operations.pause("mail")
    assert demand() == 0
    # `operations.stop` cancels some children itself. Workers see to the rest.
    JobExecution.objects.filter(pk=parent.execution_id).update(status="STOPPING")
    work()
    assert states(Job.objects.all()) == ["CANCELLED"] * 3


def test_children_whose_parent_has_failed_are_cancelled():
    parent = waiting_parent(record.using(run_after=HOUR))
    work()
    Job.objects.filter(pk=parent.pk).update(status="FAILED")
    work()
    assert states(Job.objects.children_of(parent.pk)) == ["CANCELLED"] * 2


@pytest.mark.parametrize(("stop", "end"), [(False, "COMPLETED"), (True, "CANCELLED")])
def test_a_parent_of_partitions(stop, end, tmp_path):
    parent = load_parts.enqueue(directory=str(tmp_path), parts=3, max_parallel=2)
    run(*claim())
    assert demand() == 2
    if stop:
        operations.stop(parent.current().execution_id)
    work()
    assert states([parent]) == [end]


@pytest.mark.slow
def test_the_migration_stores_a_new_schedule_in_code_and_takes_no_job(processes):
    [container] = manifests.pod("Job", "migration")["containers"]
    _, *arguments = manifests.command(container)
    assert demand() == 0
    assert processes.python(*arguments, env={"TICK": "1"}).finish() == 0
    assert (Schedule.objects.get().name, demand()) == ("code:every_second", 1)

    jobs = enqueue()
    assert processes.python(*arguments).finish() == 0
    assert states(jobs) == ["QUEUED"]
