"""On its own psycopg pool, which is faster than its Django connector, and on uvloop."""

import os

import django
import procrastinate
import uvloop
from django.core.management import call_command

from benchmarks.drivers import timed

django.setup()

from benchmarks.shop.models import Note  # noqa: E402

app = procrastinate.App(
    connector=procrastinate.PsycopgConnector(conninfo=os.environ["DATABASE_URL"])
)


@app.task(name="noop")
def noop(number):
    pass


@app.task(name="insert")
def insert(number):
    Note.objects.create(number=number)


def install():
    call_command("migrate", run_syncdb=True, verbosity=0)
    with app.open():
        app.schema_manager.apply_schema()


def fill(job, count):
    with app.open():
        return timed(lambda: app.tasks[job].batch_defer(*({"number": n} for n in range(count))))


def work(concurrency):
    async def run():
        async with app.open_async():
            await app.run_worker_async(concurrency=concurrency)

    uvloop.run(run())
