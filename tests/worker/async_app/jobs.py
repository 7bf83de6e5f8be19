"""Jobs for the event loop, and their middleware."""

import asyncio
import logging
import sys
import threading
import time
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from asgiref.sync import sync_to_async
from django.db import connection, transaction
from django.utils import timezone

from batchmeta import Secret, job
from tests.testapp.models import Row

tenant = ContextVar("tenant", default="")
together = {"now": 0, "most": 0}


class Tenant:
    @contextmanager
    def around(self, job):
        # A query, as a real site needs to find its tenant.
        Row.objects.exists()
        if job.labels.get("session"):
            connection.execute_wrappers.append(lambda execute, *statement: execute(*statement))
        token = tenant.set(job.labels.get("tenant", ""))
        try:
            yield
        finally:
            tenant.reset(token)
            Row.objects.create(number=0, tag="left")


@job
async def gathers(crowd: int):
    """Return once `crowd` of these have been running together."""
    together["now"] += 1
    together["most"] = max(together["most"], together["now"])
    while together["most"] < crowd:
        await asyncio.sleep(0.01)
    await Row.objects.acreate(number=together["most"])
    together["now"] -= 1
    return await sync_to_async(threading.get_ident)()


@job
async def as_tenant(zone: str, token: Secret[str]):
    before = timezone.get_current_timezone_name()
    timezone.activate(zone)
    await Row.objects.acount()
    await asyncio.sleep(0.01)
    logging.getLogger("shop").info("%s with %s", zone, token.get_secret_value())
    return [before, timezone.get_current_timezone_name(), await sync_to_async(tenant.get)()]


@job(takes_context=True)
async def patient(context, path: str):
    context.report_progress(1, 2)
    while Path(path).exists() and not context.cancel_requested:
        await asyncio.sleep(0.05)
    return await Row.objects.acount()


@job
async def fails(how: str):
    if how == "exit":
        sys.exit(3)
    if how == "cancel":
        asyncio.current_task().cancel()
        await asyncio.sleep(1)
    if how == "transaction":
        await sync_to_async(transaction.set_autocommit)(False)
    raise ValueError(how)


@job
async def blocks(path: str):
    while Path(path).exists():
        time.sleep(0.01)


@job(timeout=0.3)
async def overdue(how: str):
    def spin():
        while True:
            time.sleep(0.01)

    if how == "awaits":
        await asyncio.sleep(600)
    elif how == "spins in a thread":
        await sync_to_async(spin)()
    elif how == "sticks in a thread":
        await sync_to_async(time.sleep)(600)
    elif how == "blocks":
        time.sleep(600)
    while True:
        try:  # noqa: SIM105
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            pass


@job(atomic=True)
async def async_and_atomic():
    return await sync_to_async(lambda: connection.in_atomic_block)()
