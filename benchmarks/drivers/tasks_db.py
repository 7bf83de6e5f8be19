"""With a persistent connection and no logging. Its worker runs one task at a time."""

import django
from django.core.management import call_command
from django.db import transaction
from django_tasks import task

from benchmarks.drivers import timed

django.setup()

from benchmarks.shop.models import Note  # noqa: E402


@task
def noop(number):
    pass


@task
def insert(number):
    Note.objects.create(number=number)


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)


def fill(job, count):
    with transaction.atomic():
        return timed(lambda: [globals()[job].enqueue(number=n) for n in range(count)])


def work():
    call_command("db_worker", "--no-startup-delay", verbosity=0)
