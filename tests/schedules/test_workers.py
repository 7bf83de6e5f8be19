"""Schedules with a worker's real loop, and with other connections."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from batchmeta import Cron, job, operations, testing
from batchmeta.models import Job, Schedule, Tick, clock
from batchmeta.worker.maintenance import Maintenance
from batchmeta.worker.scheduler import Scheduler
from tests.schedules.support import daily
from tests.support.processes import wait_until
from tests.support.queue import elsewhere, someone_is_blocked

YEARLY = "0 0 29 2 *"


def fill(count):
    row = operations.schedule("first", "sync", Cron(YEARLY), expect_within=timedelta(hours=1))
    columns = Schedule.objects.values().get(pk=row.pk)
    rows = [Schedule(**columns | {"key": f"{n}", "name": f"s{n}"}) for n in range(count)]
    Schedule.objects.bulk_create(rows, 500)
    times = {"scheduled_for": row.next_tick, "due_at": row.next_tick}
    Tick.objects.bulk_create([Tick(schedule_key=r.key, **times) for r in rows], 500)


def idle_pass():
    """Return the statements of a pass of a worker that has settled."""
    maintenance = Maintenance(())
    maintenance._every = lambda seconds, task: False
    maintenance.run_once()
    with CaptureQueriesContext(connection) as statements:
        maintenance.run_once()
    return [statement["sql"] for statement in statements]


def work_of(sql):
    """Return the rows that a statement reads. For SQLite, the steps of its virtual machine."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            steps = []
            connection.connection.set_progress_handler(lambda: steps.append(1), 1)
            cursor.execute(sql)
            connection.connection.set_progress_handler(None, 0)
            return len(steps)

        def read():
            if connection.vendor == "mysql":
                cursor.execute("SHOW SESSION STATUS LIKE 'Handler_read%'")
                return sum(int(value) for name, value in cursor.fetchall() if "rnd" not in name)
            cursor.execute(
                "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class "
                "WHERE relname ~ '^batch_(schedules|deadlines)'"
            )
            return cursor.fetchone()[0]

        before = read()
        cursor.execute(sql)
        return read() - before


@pytest.mark.django_db
def test_many_schedules_add_no_work_to_an_idle_worker(sync):
    job(name="in_code", schedule=[Cron(f"{n} 0 29 2 *") for n in range(60)])(lambda: None)
    [with_few] = idle_pass()
    little = work_of(with_few)
    fill(2000)
    assert idle_pass() == [with_few]
    assert work_of(with_few) <= little + (10 if connection.vendor == "sqlite" else 2)


def test_running_workers_take_up_a_new_schedule_and_its_edits(processes):
    for _ in range(2):
        processes.worker()
    for name in ("first", "second"):
        operations.schedule("mine", "one_step", Cron("* * * * * *", params={"name": name}))
        wait_until(Job.objects.filter(payload__name=name, status="COMPLETED").exists)
    operations.unschedule("mine")
    ticks = list(Job.objects.values_list("scheduled_for", flat=True))
    assert len(ticks) == len(set(ticks))


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_a_schedule_that_is_being_edited_holds_up_no_worker_and_no_other_tick(sync, monkeypatch):
    monkeypatch.setattr("batchmeta.worker.scheduler.BATCH", 1)
    for number, name in enumerate(("edited", "other")):
        operations.schedule(name, "sync", daily(2, params={"tenant": name}))
        Schedule.objects.filter(name=name).update(next_tick=clock.from_now(number - 5))
    scheduler = Scheduler()

    def two_passes():
        return [task() for _ in range(2) for task in scheduler.due_ticks(clock.aware(clock.now()))]

    with elsewhere() as start:
        with transaction.atomic():
            operations.schedule("edited", "sync", daily(2, params={"tenant": "new"}))
            start(two_passes).result()
        start(two_passes).result()
    assert [job.result[0] for job in testing.drain()] == ["edited", "other"]


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_two_callers_that_create_one_name_make_one_schedule(sync):
    with elsewhere() as start:
        with transaction.atomic():
            operations.schedule("acme", "sync", daily(2))
            second = start(operations.schedule, "acme", "sync", daily(3))
            wait_until(someone_is_blocked)
        second.result()
    assert Schedule.objects.get().expression == "0 3 * * *"
