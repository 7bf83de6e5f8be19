"""Its worker is `manage.py batch worker`, with no options."""

import django
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.drivers import paced, timed

django.setup()

from benchmarks.shop import jobs  # noqa: E402


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)


def fill(job, count):
    connection.ensure_connection()
    return timed(lambda: getattr(jobs, job).enqueue_many({"number": n} for n in range(count)))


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
