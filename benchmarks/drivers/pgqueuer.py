"""On asyncpg and uvloop, its fastest pair, and with its default of logged tables."""

import asyncio
import json
import os
import time
from functools import wraps

import asyncpg
import django
import uvloop
from django.core.management import call_command
from pgqueuer import AsyncpgDriver, Queries, QueueManager

from benchmarks.drivers import paced, report_delay

django.setup()

from benchmarks.shop.models import Note  # noqa: E402


def connected(verb):
    async def run(*arguments):
        connection = await asyncpg.connect(os.environ["DATABASE_URL"])
        return await verb(Queries(AsyncpgDriver(connection)), *arguments)

    return wraps(verb)(lambda *arguments: uvloop.run(run(*arguments)))


def payload(**values):
    return json.dumps(values).encode()


@connected
async def install(queries):
    await asyncio.to_thread(call_command, "migrate", run_syncdb=True, verbosity=0)
    await queries.install()


@connected
async def fill(queries, job, count):
    began = time.perf_counter()
    await queries.enqueue([job] * count, [payload(number=n) for n in range(count)], [0] * count)
    return time.perf_counter() - began


@connected
async def enqueue(queries, count):
    began = time.perf_counter()
    for number in range(count):
        await queries.enqueue("noop", payload(number=number))
    return time.perf_counter() - began


@connected
async def ping(queries, count):
    for sent in paced(count):
        await queries.enqueue("ping", payload(sent=sent))


@connected
async def work(queries, batch_size, at_once=None):
    manager = QueueManager(queries)

    @manager.entrypoint("async_noop")
    async def async_noop(job):
        pass

    @manager.entrypoint("waiting")
    async def waiting(job):
        await asyncio.sleep(0.2)

    @manager.entrypoint("noop")
    async def noop(job):
        await asyncio.to_thread(lambda number: None, **json.loads(job.payload))

    @manager.entrypoint("insert")
    async def insert(job):
        await asyncio.to_thread(Note.objects.create, **json.loads(job.payload))

    @manager.entrypoint("ping")
    async def ping(job):
        report_delay(**json.loads(job.payload))

    await manager.run(batch_size=batch_size, max_concurrent_tasks=at_once)
