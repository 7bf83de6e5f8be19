import asyncio

from asgiref.sync import sync_to_async
from django.db import connection

from batchmeta import batch_job, job, partition
from batchmeta.readers import QuerySetReader
from batchmeta.writers import ModelWriter
from tests.tenants.schemas.store.models import Product

TOGETHER = 4
arrived, cut_off = [], set()


def ask(expression):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {expression}")
        return cursor.fetchone()[0]


@job
def where():
    return [ask("current_schema()"), type(connection.tenant).__name__, ask("pg_backend_pid()")]


@job(atomic=True)
def add(sku: str):
    Product.objects.create(sku=sku)


@job
async def interleaved():
    """Goes on only once all of these have begun, on the threads that they share."""
    seen = [await sync_to_async(ask)("current_schema()")]
    arrived.append(seen)
    while len(arrived) < TOGETHER:
        await asyncio.sleep(0.01)
    seen.append(await sync_to_async(ask)("current_schema()"))
    return [*seen, (await where.aenqueue()).tenant]


@batch_job
def nothing(run): ...


@partition
def part(run):
    run.step("add", lambda step: add("part"))


@batch_job
def fill(run):
    """Loses its connection once in its second chunk, and once more between two steps."""

    def make(number):
        if number == 15 and connection.schema_name not in cut_off:
            cut_off.add(connection.schema_name)
            ask("pg_terminate_backend(pg_backend_pid())")
        return {"sku": f"fill-{number}"}

    run.chunks("fill", reader=range(30), processor=make, writer=ModelWriter(Product), chunk_size=10)
    connection.close()
    rows = QuerySetReader(Product.objects.filter(sku__startswith="fill-"))
    counted = run.chunks("count", reader=rows, writer=len, chunk_size=7)
    run.partitions("parts", part, [{}])
    run.jobs("children", add, [{"sku": "child"}])
    return counted.read_count
