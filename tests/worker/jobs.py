"""Jobs that misbehave, and jobs that would suffer from that."""

import asyncio
import ctypes
import decimal
import multiprocessing
import os
import socket
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

import psutil
from asgiref.local import Local
from asgiref.sync import sync_to_async
from django import urls
from django.core.cache import caches
from django.db import OperationalError, connection, connections, transaction
from django.db.models import F
from django.utils import timezone, translation

from batchmeta import Retry, Skip, batch_job, job, partition, signals
from batchmeta.exceptions import StepFailed
from tests.testapp.jobs import reach, write
from tests.testapp.models import Parent, Row, Strict

tenant = ContextVar("tenant", default=None)
local = Local()
SETTING = {
    "postgresql": ("SET lock_timeout = 4321", "SHOW lock_timeout"),
    "mysql": ("SET SESSION lock_wait_timeout = 4321", "SELECT @@lock_wait_timeout"),
    "sqlite": ("PRAGMA cache_size = 4321", "PRAGMA cache_size"),
}


def sql(statement, alias="default"):
    with connections[alias].cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def state():
    return {
        "zone": timezone.get_current_timezone_name(),
        "language": translation.get_language(),
        "urls": [urls.get_script_prefix(), urls.get_urlconf()],
        "tenant": [tenant.get(), getattr(local, "tenant", None)],
        "precision": decimal.getcontext().prec,
        "wrappers": len(connection.execute_wrappers),
        "blocks": len(connection.atomic_blocks),
    }


def change_context():
    timezone.activate("Asia/Tokyo")
    translation.activate("ja")
    urls.set_script_prefix("/acme/")
    urls.set_urlconf("tests.admin.urls")
    tenant.set("acme")
    local.tenant = "acme"
    decimal.getcontext().prec = 3


def add_wrapper():
    connection.execute_wrappers.append(lambda execute, *arguments: execute(*arguments))


@job
def describe_state():
    setting = sql(SETTING[connection.vendor][1])
    return state() | {"setting": setting, "cache": id(caches["default"])}


@job
def untidy(how: str):
    change_context()
    if how == "set":
        sql(SETTING[connection.vendor][0])
    elif how == "open":
        transaction.atomic().__enter__()
        write([1], "uncommitted")
        transaction.on_commit(lambda: write([1], "callback"))
    else:
        add_wrapper()
    if how == "raise":
        raise SystemExit


@job
async def untidy_async():
    change_context()
    await sync_to_async(add_wrapper)()


@partition
def untidy_part(run):
    change_context()


@batch_job
def untidy_batch(run):
    change_context()
    add_wrapper()
    run.partitions("parts", untidy_part, [{}])


def ask_the_other_database(*_):
    return sql("SELECT 1", "down")


@job(retry=Retry(OperationalError, backoff=600))
def needs_other():
    ask_the_other_database()


@batch_job
def survives_other(run):
    def process(item):
        calls.append(item)
        return ask_the_other_database()

    calls, retry = [], Retry(OperationalError, attempts=2, backoff=0)
    try:
        policies = {"skip": Skip(Exception), "retry": retry}
        run.chunks("load", reader=range(3), processor=process, writer=write, **policies)
    except StepFailed as failure:
        run.exit_code = f"{type(failure.__cause__).__name__} after {len(calls)} calls"


@job(atomic=True)
def fails_after_commit():
    write([1], "work")
    transaction.on_commit(lambda: 1 / 0)
    transaction.on_commit(lambda: write([2], "later callback"))


@batch_job
def step_fails_after_commit(run):
    run.step("only", lambda step: fails_after_commit())


def note_finished(sender, **_):
    write([3], "finished")


for definition in (fails_after_commit, step_fails_after_commit):
    signals.lineage_finished.connect(note_finished, definition)


@job(atomic=True)
def slow_to_commit(directory: str):
    """Its COMMIT checks a foreign key, and so waits for whoever has locked the parent."""
    Strict.objects.create(number=1, parent=Parent.objects.get())
    reach(directory, "written")


@job(takes_context=True)
def reports(context, directory: str):
    for done in count():
        context.report_progress(done)
        reach(directory, "reporting")
        if not Path(directory, "reporting.order").exists():
            return
        time.sleep(0.01)


@job(timeout=0.5)
def reads_a_silent_socket():
    with transaction.atomic():
        Parent.objects.update(id=F("id"))
        ours, _theirs = socket.socketpair()
        ours.recv(1)


@job
def needs_the_parent(directory: str):
    reach(directory, "neighbour")
    Parent.objects.update(id=F("id"))


def hold_the_gil(seconds):
    ctypes.PyDLL(None).sleep(seconds)


@job(lease=600)
def long_call_with_a_lease():
    hold_the_gil(5)


@job
def endless_call():
    hold_the_gil(3600)


@job
def process_id(megabytes: int = 0):
    kept.append(b"x" * (megabytes << 20))
    return os.getpid()


kept = []


@job
def holds_a_connection(directory: str, point: str):
    write([1], point)
    reach(directory, point)


def count_rows(divisor):
    return Row.objects.count() // divisor


@job
def waits_in_a_pool(method: str, directory: str):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as executor:
        executor.submit(reach, directory, "pool").result()


@job(atomic=True)
def uses_pools(method: str):
    """Its pools see what is committed, on connections of their own."""
    write([1], "uncommitted")
    context = multiprocessing.get_context(method)
    with suppress(ZeroDivisionError), context.Pool(2) as pool:
        pool.apply_async(time.sleep, [3600])
        pool.apply(count_rows, [0])
    with ProcessPoolExecutor(1, context) as executor:
        return [executor.submit(count_rows, 1).result(), count_rows(1)]


# Each leaves the id of a process that never ends in the file that `$0` names.
STAYS = 'echo $$ >"$0.$$"; mv "$0.$$" "$0"; exec sleep 600'


def stay(path):
    subprocess.run(["sh", "-c", STAYS, path], check=False)


def stay_behind_a_shell(path):
    subprocess.run(["sh", "-c", 'sh -c "$1" "$0"; true', path, STAYS], check=False)


def stay_as_a_daemon(path):
    command = ["sh", "-c", 'sh -c "$1" "$0" &', path, STAYS]
    subprocess.run(command, env={"PATH": os.defpath}, start_new_session=True, check=True)
    while True:
        time.sleep(0.01)


def stay_in_a_thread(path):
    with ThreadPoolExecutor() as pool:
        pool.submit(stay, path).result()


def stay_in_a_pool(path):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(stay, [path] * 20, chunksize=1)


@job
def starts_a_process(how: str, path: str):
    globals()[how](path)
    write([1], "went on")


@job
async def awaits_a_process(how: str, path: str):
    if how == "asyncio":
        await (await asyncio.create_subprocess_exec("sh", "-c", STAYS, path)).wait()
    elif how == "sync_to_async":
        await sync_to_async(stay_behind_a_shell)(path)
    else:
        stay(path)


timed_process = job(name="timed_process", timeout=1)(starts_a_process.function)
timed_async_process = job(name="timed_async_process", timeout=1)(awaits_a_process.function)


@job
def process_state(path: str):
    with suppress(psutil.NoSuchProcess):
        status = psutil.Process(int(Path(path).read_text())).status()
        return "ended" if status == psutil.STATUS_ZOMBIE else status
    return "ended"
