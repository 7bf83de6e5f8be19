"""One worker process. Its main thread claims jobs, hands them out and records completions."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from batchmeta import conf
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import JobCancelled, JobInterrupted
from batchmeta.lifecycle.endings import end_from_outside, end_owned
from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.queue import claims, wake
from batchmeta.queue.finish import AttemptOutcome, Cause
from batchmeta.utils import text
from batchmeta.worker.attempt import Attempt
from batchmeta.worker.connections import close_connections, pauses
from batchmeta.worker.lease_renewer import LeaseRenewer, new_worker_id
from batchmeta.worker.listener import listening
from batchmeta.worker.maintenance import Maintenance
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.pool import Pool
from batchmeta.worker.recorder import Recorder

AHEAD_SECONDS = 0.1
MAX_AHEAD = 1000
WORTH_A_CLAIM = 16
STALE_SECONDS = 0.25


@dataclass(frozen=True)
class _Stuck:
    attempt: Attempt


class WorkerProcess:
    def __init__(
        self,
        options: WorkerOptions,
        worker_id: str | None = None,
        on_stuck: Callable[["WorkerProcess"], None] = lambda worker: None,
    ) -> None:
        self.id = worker_id or new_worker_id()
        self._options = options
        self._on_stuck = on_stuck
        # The one way in, for threads and for signal handlers: SimpleQueue.put is reentrant.
        self._inbox: SimpleQueue[Attempt | _Stuck | str] = SimpleQueue()
        self._keeper = LeaseRenewer()
        self._pool = Pool(options.threads, self._inbox.put)
        self._chores = Maintenance(self.id, options.queues, options.threads)
        self._claimer = claims.Claimer(self.id, registry.runnable())
        self._ready: set[str] = set()
        self._recorder = Recorder(self._keeper.release)
        self._returns: deque[float] = deque(maxlen=MAX_AHEAD)
        self._claimed_at = 0.0
        self._loner: Attempt | None = None
        self._stop_by: float | None = None
        self._winding_down = False

    def stop(self, grace: float | None = None) -> None:
        """Claim no more, and leave once the running jobs have ended or `grace` has passed."""
        stop_by = time.monotonic() + (self._options.grace if grace is None else grace)
        self._stop_by = min(stop_by, self._stop_by or stop_by)
        self._inbox.put(wake.LOOK_AROUND)

    def run(self) -> bool:
        """Work until stopped, and say whether every job's thread has ended."""
        logger.info("Worker %s starts with %s threads", self.id, self._options.threads)
        with self._keeper, listening(self._inbox.put):
            backoff = pauses()
            while True:
                try:
                    if (wait := self._turn()) is None:
                        break
                    backoff = pauses()
                except Exception as error:
                    logger.warning("Waiting for the database: %s", text.summarise(error))
                    close_connections()
                    if self._stop_by and time.monotonic() > self._stop_by:
                        break
                    time.sleep(next(backoff))
                    wait = self._chores.next_round = 0
                self._read_inbox(wait)
        self._recorder.close()
        with suppress(Exception):
            self._chores.sign_off()
        logger.info("Worker %s has stopped", self.id)
        return self._pool.close()

    def _turn(self) -> float | None:
        """Do what can be done now. Return how long to wait for news, or None to leave."""
        # While jobs are waiting to start, more completions are about to follow.
        if self._stop_by or not (self._pool.has_unstarted or self._ready):
            self._recorder.record()
        elif not self._pool.has_unstarted or time.monotonic() >= self._recorder.due_at:
            self._recorder.record_soon()
        if self._stop_by is not None:
            return self._wind_down(self._stop_by)
        if self._pool.has_unstarted and time.monotonic() > self._claimed_at + STALE_SECONDS:
            self._returns.clear()
            self._hand_back(self._pool.take_unstarted())

        idle = not (self._pool.attempts or self._loner)
        last_look = self._options.burst and idle and not self._ready
        if last_look or time.monotonic() >= self._chores.next_round:
            self._ready |= self._chores.round()
        claimed = self._run_loner() if self._loner else self._claim()
        if self._options.burst and idle and not claimed:
            return None if last_look and self._chores.next_round else 0
        wait = min(self._chores.next_round, self._recorder.due_at) - time.monotonic()
        return min(wait, STALE_SECONDS) if self._pool.has_unstarted else wait

    def _read_inbox(self, wait: float) -> None:
        with suppress(Empty):
            self._receive(self._inbox.get(timeout=max(wait, 0)))
            while True:
                self._receive(self._inbox.get_nowait())

    def _receive(self, message: Attempt | _Stuck | str) -> None:
        if isinstance(message, Attempt):
            self._forget(message)
            self._returns.append(time.monotonic())
            if message.unrecorded:
                self._recorder.add(message)
            else:
                self._keeper.release(message)
            # It may have freed a key or left a next attempt, and not every database notifies.
            if not self._ready and not (message.unrecorded and self._pool.attempts):
                self._chores.next_round = 0
        elif isinstance(message, _Stuck):
            logger.error("%s ignores its timeout, and its thread is lost", message.attempt.job)
            self._forget(message.attempt)
            self._pool.write_off(message.attempt)
            self._keeper.release(message.attempt)
            self._on_stuck(self)
        elif message == wake.LOOK_AROUND:
            self._chores.next_round = 0
        elif not self._options.queues or message in self._options.queues:
            self._ready.add(message)

    def _forget(self, attempt: Attempt) -> None:
        self._pool.attempts.discard(attempt)
        if attempt is self._loner:
            self._loner = None

    def _claim(self) -> bool:
        """Fill the free threads, and claim ahead as many as ended in the last moment."""
        while self._returns and self._returns[0] < time.monotonic() - AHEAD_SECONDS:
            self._returns.popleft()
        ahead = len(self._returns) if len(self._returns) > self._pool.size else 0
        room = min(self._pool.size + ahead - len(self._pool.attempts), claims.MAX_CLAIM)
        # While every thread has a job, wait for room that is worth a statement.
        if not self._ready or room < max(ahead // 2, min(ahead, WORTH_A_CLAIM), 1):
            return False

        jobs = self._claimer.claim(self._ready, room)
        self._claimed_at = time.monotonic()
        if len(jobs) < room:
            self._ready.clear()
        attempts = [self._keeper.keep(job, on_stuck=self._report_stuck) for job in jobs]
        self._loner = next((attempt for attempt in attempts if _runs_alone(attempt.job)), None)
        if self._loner:
            attempts.remove(self._loner)
            self._make_way(attempts)
            self._run_loner()
        else:
            for attempt in attempts:
                self._pool.submit(attempt)
        return bool(jobs)

    def _run_loner(self) -> bool:
        """Start the job that must run alone once the process is empty, and claim nothing."""
        if self._loner and not self._pool.attempts:
            self._pool.submit(self._loner)
            self._claimed_at = math.inf
        return True

    def _make_way(self, unstarted: list[Attempt]) -> None:
        self._hand_back([*unstarted, *self._pool.take_unstarted()])
        for attempt in self._pool.attempts:
            attempt.suspend()

    def _hand_back(self, attempts: list[Attempt]) -> None:
        if not attempts:
            return
        # First, so that if the database is away these leases expire.
        for attempt in attempts:
            self._keeper.release(attempt)
        jobs = [attempt.job for attempt in attempts]
        claims.hand_back(jobs)
        for owned in claims.still_owned(jobs):
            for job in owned.filter(status=JobStatus.CANCEL_REQUESTED):
                end_owned(job, AttemptOutcome(Cause.CANCELLED, JobCancelled("It had not started.")))
        self._ready.update(job.queue for job in jobs)

    def _wind_down(self, stop_by: float) -> float | None:
        loner, self._loner = self._loner, None
        self._make_way([loner] if loner and loner not in self._pool.attempts else [])
        if not self._winding_down:
            self._winding_down = True
            logger.info("Worker %s is stopping: %s jobs run", self.id, len(self._pool.attempts))
        if self._pool.attempts and (left := stop_by - time.monotonic()) > 0:
            return left
        for attempt in self._pool.attempts:
            error = JobInterrupted("Its worker shut down before it finished.")
            end_from_outside(attempt.job, AttemptOutcome(Cause.POSTPONED, error))
        return None

    def _report_stuck(self, attempt: Attempt) -> None:
        self._inbox.put(_Stuck(attempt))


def _runs_alone(job: Job) -> bool:
    """A job that may be what kills its process must not spend its neighbours' recoveries."""
    return job.recoveries >= max(1, min(2, conf.get().MAX_RECOVERIES))
