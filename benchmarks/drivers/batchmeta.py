"""Its worker is `manage.py batch worker`, with no options."""

import time
from concurrent.futures import ThreadPoolExecutor

import django
from django.core.management import call_command
from django.db import connection, transaction

from batchmeta import Cron, Rate
from benchmarks.drivers import paced, timed

django.setup()

from batchmeta import operations  # noqa: E402
from batchmeta.models import Schedule  # noqa: E402
from benchmarks.shop import jobs  # noqa: E402
from benchmarks.shop.models import Note  # noqa: E402


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)


def fill(job, count):
    connection.ensure_connection()
    return timed(lambda: getattr(jobs, job).enqueue_many({"number": n} for n in range(count)))


def insert_alone(count, threads, atomic):
    """The work of the jobs with no worker. An atomic one also marks its row, and checks nothing."""

    def insert_and_complete(number):
        with transaction.atomic(), connection.cursor() as cursor:
            Note.objects.create(number=number)
            cursor.execute("UPDATE batch_jobs SET status = 'COMPLETED' WHERE id = %s", [number + 1])

    def work(first):
        for number in range(first, count, threads):
            insert_and_complete(number) if atomic else Note.objects.create(number=number)

    with ThreadPoolExecutor(threads) as pool:
        return timed(lambda: list(pool.map(work, range(threads))))


def fill_tasks(count):
    from benchmarks.shop import tasks

    with transaction.atomic():
        for number in range(count):
            tasks.noop.enqueue(number=number)


def enqueue(count):
    connection.ensure_connection()
    return timed(lambda: [jobs.noop.enqueue(number=n) for n in range(count)])


def enqueue_prepared(count):
    connection.settings_dict["OPTIONS"] |= {"server_side_binding": True, "prepare_threshold": 5}
    return enqueue(count)


def ping(count):
    for sent in paced(count):
        jobs.ping.enqueue(sent=sent)


def fill_with(job, count, options, tenants=0):
    """`options` are those of `.using()`. With `tenants`, the jobs are spread over fair keys."""
    if "rate" in options:
        options["rate"] = Rate(**options["rate"])
    definition, shares = getattr(jobs, job).using(**options), max(tenants, 1)
    for share in range(shares):
        each = definition.using(fair_key=f"tenant-{share}") if tenants else definition
        each.enqueue_many({"number": n} for n in range(count // shares))


def fill_schedules(count):
    """Copies of one schedule, which ticks only on a leap day."""
    operations.schedule("pattern", "noop", Cron("0 0 29 2 *", params={"number": 0}))
    columns = Schedule.objects.values().get()
    operations.unschedule("pattern")
    rows = (Schedule(**columns | {"key": f"{n}", "name": f"s{n}"}) for n in range(count))
    Schedule.objects.bulk_create(rows, 1000)


def ping_with(options):
    connection.ensure_connection()
    jobs.ping.using(**options).enqueue(sent=time.monotonic())
