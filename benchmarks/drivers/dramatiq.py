"""Two worker processes, with its default middleware and no result."""

import os

import django
import dramatiq
from django.core.management import call_command
from dramatiq import cli
from dramatiq.brokers.redis import RedisBroker

django.setup()

from benchmarks.shop.models import Note  # noqa: E402

dramatiq.set_broker(RedisBroker(url=os.environ["REDIS_URL"]))


@dramatiq.actor
def insert(number):
    Note.objects.create(number=number)


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)


def fill(count):
    for number in range(count):
        insert.send(number)


def work(threads):
    options = [__name__, "--processes", "2", "--threads", str(threads)]
    cli.main(cli.make_argument_parser().parse_args(options))
