"""Celery as in `celery.py`, with a task that uses the ORM."""

import os

import django
from django.core.management import call_command

django.setup()
# Celery would see this and close Django's connection around each task, which no other peer does.
del os.environ["DJANGO_SETTINGS_MODULE"]

from benchmarks.drivers import celery  # noqa: E402
from benchmarks.shop.models import Note  # noqa: E402

celery.app.conf.update(broker_url=os.environ["REDIS_URL"])


@celery.app.task(name="insert")
def insert(number):
    Note.objects.create(number=number)


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)


def fill(count):
    with celery.app.producer_or_acquire() as producer:
        for number in range(count):
            insert.apply_async([number], producer=producer)


def work(prefetch):
    celery.work(os.environ["REDIS_URL"], prefetch)
