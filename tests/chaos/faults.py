"""The faults. Each returns whether it hit: one that cost no worker anything is dealt again."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import psycopg
from django.conf import settings
from django.db import connection

from batchmeta import operations
from batchmeta.exceptions import IllegalTransition
from batchmeta.models import Job, StepExecution
from tests.chaos import points
from tests.chaos.site import ask, eventually, query

ANYWHERE = "at a random moment"
TERMINATE = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE starts_with(application_name, %s) AND datname = current_database()
      AND pid <> pg_backend_pid()
"""
DISCONNECT = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"


@dataclass(frozen=True)
class Fault:
    kind: str
    action: Callable
    point: str = ANYWHERE
    weight: int = 2


def kill(trial, point, random):
    with _victim(trial, point, random) as (victim, _):
        if not victim:
            return False
        strike = trial.strikes.begin("SIGKILL", worker=victim.worker_id)
        os.kill(victim.pid, signal.SIGKILL)
        if not victim.member.supervised:
            trial.fleet.replace(victim.member, -signal.SIGKILL)
    return strike.took_jobs() and strike.await_resumption()


def terminate(trial, point, random, *, outstay=False):
    with _victim(trial, point, random) as (victim, catch):
        if not victim:
            return False
        strike = trial.strikes.begin(worker=victim.worker_id)
        os.kill(victim.member.process.pid, signal.SIGTERM)
        if not outstay:
            catch.release()
        trial.fleet.replace(victim.member, 0)
    return strike.took_jobs()


def terminate_past_grace(trial, point, random):
    return terminate(trial, point, random, outstay=True)


def freeze(trial, point, random, *, briefly=False):
    """It stays frozen until others have resumed its work, so that it cannot be what frees them."""
    with _victim(trial, point, random) as (victim, catch):
        if not victim:
            return False
        strike = trial.strikes.begin("SIGSTOP", worker=victim.worker_id)
        os.kill(victim.pid, signal.SIGSTOP)
        try:
            if briefly:
                time.sleep(settings.LEASE * random.uniform(0.8, 1.2))
            elif strike.took_jobs():
                strike.await_resumption()
        finally:
            catch.release()
            # A supervisor kills a frozen process whose job has run past its timeout.
            with suppress(ProcessLookupError):
                os.kill(victim.pid, signal.SIGCONT)
    return strike.took_jobs() and strike.await_resumption()


def freeze_briefly(trial, point, random):
    return freeze(trial, point, random, briefly=True)


def cut(trial, point, random):
    """End the backend of the caught thread's transaction, or else every backend."""
    with _caught(trial, point, random) as catch:
        if not catch:
            return False
        mark = "" if point == ANYWHERE else catch.mark
        strike = trial.strikes.begin(**{"owner__startswith": mark} if mark else {})
        ended = ask(lambda: query(TERMINATE, mark))
    return bool(ended) and strike.took_jobs()


def lose_reply(trial, point, random):
    with _caught(trial, point, random) as catch:
        if catch and catch.job_id:
            trial.strikes.begin(owner__startswith=catch.mark)
        return bool(catch)


def restart_database(trial, point, random):
    with trial.strikes.one_outage_at_a_time, _caught(trial, point, random) as catch:
        if not catch:
            return False
        strike = trial.strikes.begin()
        with trial.strikes.outage():
            trial.server.stop()
            catch.release()
            trial.server.start()
            ask(lambda: query("SELECT 1"))
    return strike.took_jobs()


def fail_over(trial, point, random):
    """Everybody reconnects, and for a second reaches a server that stays read-only for them."""
    alter = f"ALTER DATABASE {connection.settings_dict['NAME']}"
    with (
        trial.strikes.one_outage_at_a_time,
        _caught(trial, point, random) as catch,
        psycopg.connect(trial.server.url, autocommit=True) as admin,
    ):
        if not catch:
            return False
        strike = trial.strikes.begin()
        disconnect = partial(admin.execute, DISCONNECT, [connection.settings_dict["NAME"]])
        with trial.strikes.outage():
            admin.execute(f"{alter} SET default_transaction_read_only = on")
            disconnect()
            catch.release()
            time.sleep(1)
            admin.execute(f"{alter} RESET default_transaction_read_only")
            # A pooler keeps its server connections until it is told to reconnect.
            if trial.route is not trial.server:
                disconnect()
    return strike.took_jobs()


def time_out(trial, point, random):
    """Hold a job's thread at the point until its timeout has ended the attempt."""
    with _caught(trial, point, random) as catch:
        if not catch:
            return False
        strike = trial.strikes.begin(owner__startswith=catch.mark, errors=("JobTimeout",))
        return strike.took_jobs()


def skew_clock(trial, point, random):
    """The worker keeps its false clock for life. It has hit once history shows that time."""
    skew = timedelta(hours=random.choice([-1, 1]) * random.uniform(1, 1000))
    false_time = datetime.now(UTC) + skew
    if not (catch := trial.points.catch(points.CLOCK, str(false_time.timestamp()))):
        return False
    catch.release()
    stamped = StepExecution.objects.filter(
        last_updated__range=(false_time, false_time + timedelta(minutes=1))
    )
    return bool(eventually(stamped.exists, patience=3))


def cancel(trial, point, random, *, as_stop=False):
    """It hits if it is accepted. What it has stopped is then started again."""
    with _caught(trial, point, random) as catch:
        if not catch:
            return False
        job = ask(lambda: Job.objects.select_related("parent").get(job_id=catch.job_id))
        job = job.parent or job
        if as_stop and not job.execution_id:
            return False
        if trial.cancelling.setdefault(job.root_job_id, catch) is not catch:
            return False
        if random.random() < 0.5:
            catch.release()
        verb, subject = (
            (operations.stop, job.execution_id) if as_stop else (operations.cancel, job.job_id)
        )
        try:
            accepted = ask(lambda: verb(subject)) and ask(job.current)
        except IllegalTransition:
            accepted = None

    # Even after a refusal, which may follow a request whose answer was lost.
    last = eventually(lambda: (latest := job.current()).finished and latest)
    if accepted and not (last and last.pk == accepted.pk):
        trial.complaints.append(f"{accepted} went on although it was asked to stop.")
    # A job that has been asked to stop is not retried after a timeout either.
    if last and (last.status == "CANCELLED" or last.reason.startswith("JobTimeout")):
        with suppress(IllegalTransition):
            ask(lambda: operations.retry(job.job_id))
    del trial.cancelling[job.root_job_id]
    return bool(accepted)


def stop(trial, point, random):
    return cancel(trial, point, random, as_stop=True)


@contextmanager
def _caught(trial, point, random):
    catch = trial.points.catch(points.BEFORE_CHUNK if point == ANYWHERE else point)
    try:
        if catch and point == ANYWHERE:
            catch.release()
            time.sleep(random.uniform(0, 0.2))
        yield catch
    finally:
        if catch:
            catch.release()


@contextmanager
def _victim(trial, point, random):
    with _caught(trial, point, random) as catch:
        if not catch:
            yield None, None
            return
        with trial.fleet.engage(catch.pid) as victim:
            yield victim, catch


PLACES = (
    *(ANYWHERE, points.IN_CHUNK, points.IN_COPY, points.BEFORE_COMMIT, points.BETWEEN_STEPS),
    *(points.IN_FILES, points.IN_ATOMIC, points.IN_FAN_OUT, points.IN_BOOKKEEPING),
    points.IN_WAIT,
)
STALE_CHUNK = Fault("SIGSTOP past the lease", freeze, points.BEFORE_CHUNK)
FAULTS = [
    *(Fault("SIGKILL", kill, point) for point in (*PLACES, points.AT_END)),
    Fault("SIGTERM", terminate, weight=4),
    Fault("SIGTERM", terminate_past_grace, points.IN_CHUNK),
    Fault("SIGTERM", terminate_past_grace, points.IN_ATOMIC),
    STALE_CHUNK,
    *(Fault(STALE_CHUNK.kind, freeze, point) for point in (*PLACES, points.STEP_START)),
    Fault("SIGSTOP, woken as the lease ends", freeze_briefly),
    Fault("Cut connections", cut, weight=1),
    *(
        Fault("Cut connections", cut, point)
        for point in (points.IN_CHUNK, points.IN_COPY, points.IN_ATOMIC, points.IN_FAN_OUT)
    ),
    Fault("Lost answer to COMMIT", lose_reply, points.WORK_REPLY),
    Fault("Lost answer to COMMIT", lose_reply, points.BOOKKEEPING_REPLY),
    Fault("Immediate shutdown of PostgreSQL", restart_database, points.IN_CHUNK, weight=1),
    Fault("Failover", fail_over, points.IN_CHUNK, weight=1),
    *(
        Fault(f"Timeout of a {kind}", time_out, points.timed(point, kind), weight=1)
        for kind in (points.BATCH_JOB, points.PARTITION)
        for point in (points.IN_CHUNK, points.BEFORE_COMMIT)
    ),
    Fault("Skewed clock", skew_clock, points.CLOCK),
    *(Fault("Stop", stop, point) for point in (points.AT_END, ANYWHERE)),
    *(Fault("Cancel", cancel, point) for point in (points.AT_END, ANYWHERE)),
]


def deal(count, random):
    """Every fault once, if `count` allows, and then by weight."""
    extra = random.choices(FAULTS, [f.weight for f in FAULTS], k=max(count - len(FAULTS), 0))
    return random.sample([*FAULTS, *extra], count)
