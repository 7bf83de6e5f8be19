"""On its own psycopg pool, which is faster than its Django connector, and on uvloop."""

import os

import procrastinate
import uvloop

from benchmarks.drivers import timed

app = procrastinate.App(
    connector=procrastinate.PsycopgConnector(conninfo=os.environ["DATABASE_URL"])
)


@app.task(name="noop")
def noop(number):
    pass


def install():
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
