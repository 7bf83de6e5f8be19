"""Two worker processes, with no result or log. It forgets a task when a worker takes it."""

import logging
import os

import django
from django.core.management import call_command
from huey import RedisHuey
from huey.consumer import Consumer

django.setup()

from benchmarks.shop.models import Note  # noqa: E402

huey = RedisHuey("bench", url=os.environ["REDIS_URL"], results=False)


@huey.task()
def insert(number):
    Note.objects.create(number=number)


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)


def fill(count):
    for number in range(count):
        insert(number)


def work():
    logging.getLogger("huey").setLevel(logging.WARNING)
    Consumer(huey, workers=2, worker_type="process", periodic=False).run()
