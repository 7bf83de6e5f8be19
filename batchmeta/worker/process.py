"""One worker process. Its main thread claims jobs, hands them out and records completions."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from django.db import Error
from psutil import Process

from batchmeta.lifecycle import processes
from batchmeta.lifecycle.finish import end_from_outside
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.logs import logger
from batchmeta.queue import wake
from batchmeta.worker import job_processes
from batchmeta.worker.connections.reconnecting import close_connections, log_failure, pauses
from batchmeta.worker.executor import ThreadExecutor
from batchmeta.worker.health import HealthFile, SharedState, memory_used
from batchmeta.worker.heartbeat import Heartbeat
from batchmeta.worker.intake import Intake
from batchmeta.worker.lanes import MakeExecutor, make_lanes
from batchmeta.worker.leases import LeaseRenewer, new_worker_id
from batchmeta.worker.listener import listening
from batchmeta.worker.maintenance import Maintenance
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.prefetch import STALE_SECONDS
from batchmeta.worker.recorder import Recorder
from batchmeta.worker.runners import Runner, log_capture

CONNECT_SECONDS = 0.02
GATHER_SECONDS = 0.005
MAX_FAILED_PASSES = 5
"""How many passes in a row may fail on something other than the database."""


@dataclass(frozen=True)
class _Stuck:
    """Tells the main loop that a job's thread did not come back after its timeout."""

    runner: Runner
    holds_locks: bool


class WorkerProcess:
    """The main loop: `run_once` does what can be done, and `read_inbox` waits for a message."""

    def __init__(
        self,
        options: WorkerOptions,
        worker_id: str | None = None,
        state: SharedState | None = None,
        make_executor: MakeExecutor = ThreadExecutor,
        maintenance: Maintenance | None = None,
    ) -> None:
        self.id = worker_id or new_worker_id()
        self._options = options
        self._is_supervised = state is not None
        self._state = state or SharedState()
        self._health = HealthFile(None if self._is_supervised else options.health_file)
        # Threads and signal handlers reach the loop only through this. Its put() is reentrant.
        self._inbox: SimpleQueue[Runner | _Stuck | str] = SimpleQueue()
        self._leases = LeaseRenewer()
        self._lanes = make_lanes(self.id, options, make_executor, self._inbox.put)
        max_jobs = options.max_jobs or math.inf
        self._intake = Intake(self._lanes, self._leases, self._report_stuck, max_jobs)
        heartbeat = Heartbeat(self.id, options.queues, options.threads)
        self._maintenance = maintenance or Maintenance(options.queues, heartbeat)
        self._recorder = Recorder(self._leases.release)
        self._stop_by: float | None = None
        self._stop_logged = False
        self._has_run_jobs = False

    def stop(self, grace: float | None = None) -> None:
        """Claim no more, and leave once the running jobs have ended or `grace` has passed."""
        stop_by = time.monotonic() + (self._options.grace if grace is None else grace)
        self._stop_by = min(stop_by, self._stop_by or stop_by)
        self._inbox.put(wake.POLL)

    def retire(self, reason: str) -> None:
        """Claim no more, and leave once the running jobs have ended, however long they take."""
        if not self._state.retiring:
            self._state.retiring = True
            logger.info("Worker %s takes no more jobs: %s", self.id, reason)

    def run(self) -> bool:
        """Work until stopped, and say whether every job's thread has ended.

        An error that keeps recurring and is not the database's stops the worker, and is raised.
        """
        logger.info("Worker %s starts with %s threads", self.id, self._options.threads)
        try:
            with listening(self._inbox.put):
                return self._work()
        finally:
            logger.info("Worker %s has stopped", self.id)

    def run_once(self) -> float | None:
        """Do one pass. Return how long to wait for a message, or None to exit."""
        self._report_starts()
        self._record_completions()
        if self._stop_by is not None:
            return self._shut_down(self._stop_by)
        intake, maintenance = self._intake, self._maintenance
        intake.hand_back_stale()
        self._check_limits()
        if self._state.retiring:
            return self._wind_down()

        may_leave = self._options.burst and self._is_idle
        last_poll = may_leave and not intake.expects_jobs
        if last_poll or time.monotonic() >= maintenance.due_at:
            intake.note_ready(maintenance.run_once(last=last_poll))
            intake.fair_queues = maintenance.fair_queues
        if self._leases.needs_connection:
            # Jobs might take the last connections, and then their leases could not be renewed.
            return CONNECT_SECONDS
        if not intake.fill() and may_leave:
            # Maintenance that changed something is due again at once, and may have left work.
            return None if last_poll and maintenance.due_at else 0
        wait = (
            min(maintenance.due_at, self._recorder.due_at, intake.starts.due_at) - time.monotonic()
        )
        return min(wait, STALE_SECONDS) if intake.has_unstarted else wait

    def read_inbox(self, wait: float) -> None:
        """Take in every returned job and notification, waiting up to `wait` seconds for one."""
        if wait > GATHER_SECONDS and self._intake.is_well_supplied:
            # A pass for each short job would take a tenth of the time from the jobs' threads.
            time.sleep(GATHER_SECONDS)
            wait -= GATHER_SECONDS
        with suppress(Empty):
            self._receive(self._inbox.get(timeout=max(wait, 0)))
            while True:
                self._receive(self._inbox.get_nowait())

    def _work(self) -> bool:
        self._leases.needs_connection = True
        # Each job enters `capture` too, which is cheap once the log level has been lowered.
        with job_processes.exclusively(self.id), log_capture.capture:
            with self._leases:
                fatal = self._loop()
            self._recorder.close()
            with suppress(Exception):
                self._maintenance.sign_off()
            ended = [lane.executor.close() for lane in self._lanes]
            if not all(ended):
                processes.end(self._suspend_processes())
        if fatal:
            raise fatal
        return all(ended)

    def _loop(self) -> Exception | None:
        backoff, failures, fatal = pauses(), 0, None
        while True:
            self._state.passes += 1
            self._health.touch()
            may_claim = not self._leases.needs_connection
            try:
                if (wait := self.run_once()) is None:
                    return fatal
                if may_claim:
                    backoff, failures = pauses(), 0
            except Exception as error:
                log_failure(error, "The worker's main loop failed")
                close_connections()
                self._leases.needs_connection = True
                failures += not isinstance(error, Error)
                if failures == MAX_FAILED_PASSES:
                    fatal = error
                    self.stop()
                if self._stop_by and time.monotonic() > self._stop_by:
                    return fatal
                time.sleep(next(backoff))
                wait = self._maintenance.due_at = 0
            self._state.running = len(self._intake.submitted)
            self.read_inbox(wait)

    @property
    def _is_idle(self) -> bool:
        return self._intake.is_idle and not self._recorder.has_unrecorded

    def _check_limits(self) -> None:
        limit = self._options.max_memory
        if self._intake.has_reached_max_jobs:
            self.retire(f"it has started {self._options.max_jobs} (--max-jobs)")
        # Not before its first job, or too low a limit would let no job run at all.
        elif limit and self._has_run_jobs and (used := memory_used()) > limit:
            self.retire(f"it uses {used >> 20} MB (--max-memory)")

    def _wind_down(self) -> float | None:
        self._intake.hand_back_unstarted()
        if self._is_idle:
            return None
        self._maintenance.note_stopping()
        if time.monotonic() >= self._maintenance.due_at:
            self._maintenance.run_once()
        return STALE_SECONDS

    def _report_starts(self) -> None:
        starts = self._intake.starts
        # An idle worker may leave in this pass, and a rate would wait long for its report.
        if (self._intake.is_idle or time.monotonic() >= starts.due_at) and starts.report():
            self._maintenance.due_at = 0  # Learn when their rates have room again.

    def _record_completions(self) -> None:
        # While jobs are waiting to start, more completions are about to join the batch.
        more_to_come = self._intake.has_unstarted
        leaving = self._stop_by or self._state.retiring
        if leaving or not (more_to_come or self._intake.expects_jobs):
            self._recorder.record()
        elif not more_to_come or time.monotonic() >= self._recorder.due_at:
            self._recorder.record_soon()

    def _shut_down(self, stop_by: float) -> float | None:
        self._intake.hand_back_unstarted()
        self._intake.suspend_running()
        running = self._intake.submitted
        if not self._stop_logged:
            self._stop_logged = True
            logger.info("Worker %s is stopping: %s jobs run", self.id, len(running))
        if not self._is_idle and (left := stop_by - time.monotonic()) > 0:
            self._maintenance.note_stopping()
            return min(left, STALE_SECONDS)
        # Killed now, a process would fail its job, and the attempt would not be interrupted.
        suspended = self._suspend_processes() if running else ()
        for runner in running:
            outcome = AttemptOutcome.interrupted("Its worker shut down before it finished.")
            end_from_outside(runner.job, outcome)
        processes.end(suspended)
        return None

    def _suspend_processes(self) -> set[Process]:
        return job_processes.suspend_all(runner.processes for runner in self._intake.submitted)

    def _receive(self, message: Runner | _Stuck | str) -> None:
        if isinstance(message, Runner):
            self._on_return(message)
        elif isinstance(message, _Stuck):
            # Not an error, which would reach Sentry beside the timeout itself.
            logger.warning("%s ignores its timeout, and its thread is lost", message.runner.job)
            if lane := self._intake.remove(message.runner):
                lane.executor.abandon(message.runner)
            self._leases.release(message.runner)
            if self._is_supervised:
                self.retire("only its exit can end a thread that is stuck")
                if message.holds_locks:
                    self.stop()  # The other jobs could not finish.
        elif message == wake.POLL:
            self._maintenance.due_at = 0
        elif not self._options.queues or message in self._options.queues:
            self._intake.note_ready([message])

    def _on_return(self, runner: Runner) -> None:
        self._has_run_jobs = True
        lane = self._intake.remove(runner)
        if runner.unrecorded:
            self._recorder.add(runner)
        else:
            self._leases.release(runner)
        # The job may have freed a key or left a next attempt, and not every database notifies.
        changed_nothing = runner.unrecorded and not runner.job.concurrency_key
        if not (lane and lane.ready_queues) and not (changed_nothing and self._intake.submitted):
            self._maintenance.due_at = 0

    def _report_stuck(self, runner: Runner, holds_locks: bool) -> None:
        self._inbox.put(_Stuck(runner, holds_locks))
