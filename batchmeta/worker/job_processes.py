"""Tells which job has started which process, so that a timeout ends its own and no other's.

Linux lists the children of each thread, and the event loop notes those of its jobs. That leaves
processes of unknown origin: those of a thread that job code started, and those whose parent has
exited. One of them is a timed-out job's once no other job is running that could have started it.
"""

import asyncio
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

import psutil
from psutil import Process

from batchmeta.lifecycle import processes
from batchmeta.logs import logger

POLL_SECONDS = 0.2
TICK_SECONDS = 0.011
"""A process's start time is rounded down by less than this."""
# These serve every job of the process, whichever has started them.
SHARED = ("multiprocessing.resource_tracker", "multiprocessing.forkserver")

current: ContextVar["JobProcesses"] = ContextVar("batchmeta_job_processes")
_running: set["JobProcesses"] = set()
_job_threads: WeakSet[threading.Thread] = WeakSet()
_exclusive_since: list[float] = []


class _Scanner:
    """Lists the worker's processes. A thousand jobs that time out together share a few scans."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._began = -math.inf
        self._found: set[Process] = set()

    def scan(self) -> set[Process]:
        asked = time.monotonic()
        with self._lock:
            if self._began <= asked:
                self._began, self._found = time.monotonic(), processes.started_here()
            return self._found


_scanner = _Scanner()


@contextmanager
def exclusively(worker_id: str) -> Iterator[None]:
    """Treat every process that starts within the block as some job's.

    Only on the main thread. On another, the host may be serving requests that start processes too.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _exclusive_since.append(_now())
    unmark = processes.mark(worker_id)
    try:
        yield
    finally:
        unmark()
        _exclusive_since.pop()


def suspend_all(jobs: Iterable["JobProcesses"] = ()) -> set[Process]:
    """Suspend and return the processes of a worker that leaves these jobs unfinished."""
    since, jobs = _exclusive_since[-1:], list(jobs)
    if since:
        return processes.suspend(lambda: _started_since(*since))
    return processes.suspend(lambda: [process for job in jobs for process in job.own()])


class JobProcesses:
    """The processes of one job."""

    def __init__(self, *, may_time_out: bool) -> None:
        self._may_time_out = may_time_out
        self.before_waiting: Callable[[], None] = lambda: None
        """Called when `end` finds that it has to wait for other jobs."""
        self._began = 0.0
        self._threads: dict[threading.Thread, float] = {}
        """The threads that are working for the job, and since when."""
        self._known: set[Process] = set()

    def begin(self) -> None:
        """Make this the current context's job."""
        self._began = _now()
        current.set(self)
        _running.add(self)

    def finish(self) -> None:
        """Note that the job no longer needs any process."""
        _running.discard(self)

    def add_thread(self, thread: threading.Thread, since: float | None = None) -> None:
        """Count the processes that a thread starts as the job's, by default since the job began."""
        self._threads[thread] = since or self._began
        _job_threads.add(thread)

    @contextmanager
    def borrowing_thread(self) -> Iterator[None]:
        """Do `add_thread` for a block. What that leaves running stays the job's."""
        self.add_thread(thread := threading.current_thread(), _now())
        try:
            yield
        finally:
            if self._may_time_out:
                self._known |= self._of_threads()
            del self._threads[thread]

    def add(self, pid: int) -> None:
        """Note a process that the job has started."""
        with suppress(psutil.Error):
            self._known.add(Process(pid))

    def own(self) -> set[Process]:
        """Return the processes that are known to be the job's."""
        return _with_descendants(self._known | self._of_threads())

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Suspend the job's processes, and kill them after the block.

        Interrupt the job in the block. It then never sees one fail and goes on regardless, and
        cannot orphan any by killing their shell.
        """
        self.finish()
        suspended = processes.suspend(lambda: self.own() | self._unknown(_now())[0])
        try:
            yield
        finally:
            processes.end(suspended)

    def end(self, *, is_stuck: bool = False) -> None:
        """Kill the job's processes, and return once none is running that may be the job's.

        A stuck job may have a pool, whose thread replaces what is killed. So those of unknown
        origin are left suspended, until the worker's exit.
        """
        self.finish()
        suspended: set[Process] = set()
        until, has_warned = _now(), False
        while True:
            left_over, ambiguous = self._unknown(until)
            if not is_stuck:
                self._known |= left_over
            elif new := left_over - suspended:
                suspended |= processes.suspend(partial(_with_descendants, new))
                until = _now() + POLL_SECONDS
            processes.end(processes.suspend(self.own))
            if not ambiguous and _now() >= until:
                return
            if ambiguous and not has_warned:
                has_warned = True
                pids = ", ".join(str(process.pid) for process in ambiguous)
                logger.warning("A timed-out job waits for processes that may be its own: %s", pids)
                self.before_waiting()
            time.sleep(POLL_SECONDS)

    def _of_threads(self) -> set[Process]:
        return {
            child
            for thread, since in self._threads.copy().items()
            for child in _children_of(thread)
            if _is_started_since(child, since)
        }

    def _unknown(self, until: float) -> tuple[set[Process], set[Process]]:
        """Return those of unknown origin that no running job can have started, and the others."""
        if not _exclusive_since:
            return set(), set()
        everything, others = _scanner.scan(), _running.copy()
        found = {each for each in everything if _is_started_since(each, self._began)}
        if not found:
            return set(), set()
        placed = (everything - found).union(
            *map(_children_of, list(_job_threads)), *(job._known.copy() for job in (self, *others))
        )
        found -= _with_descendants(each for each in placed if not _is_shared(each))
        oldest = min((job._began for job in others), default=math.inf)
        left_over = _with_descendants(each for each in found if not _is_started_since(each, oldest))
        return left_over, {each for each in found - left_over if _start_of(each) <= until}


def new_event_loop() -> asyncio.AbstractEventLoop:
    """Return the usual kind of loop, which also notes the job of each process that it starts."""
    with closing(asyncio.new_event_loop()) as usual:
        base: Any = type(usual)

    class EventLoop(base):  # type: ignore[misc]
        async def subprocess_exec(self, *args: Any, **kwargs: Any) -> Any:
            return _noted(*await super().subprocess_exec(*args, **kwargs))

        async def subprocess_shell(self, *args: Any, **kwargs: Any) -> Any:
            return _noted(*await super().subprocess_shell(*args, **kwargs))

    return EventLoop()


def _noted(transport: asyncio.SubprocessTransport, protocol: Any) -> Any:
    if job := current.get(None):
        job.add(transport.get_pid())
    return transport, protocol


def _children_of(thread: threading.Thread) -> Iterator[Process]:
    with suppress(OSError):  # The thread has ended, or this is not Linux.
        listed = Path(f"/proc/{os.getpid()}/task/{thread.native_id}/children").read_text()
        for pid in listed.split():
            with suppress(psutil.Error):
                yield Process(int(pid))


def _with_descendants(parents: Iterable[Process]) -> set[Process]:
    found: set[Process] = set()
    for parent in filter(processes.is_alive, parents):
        with suppress(psutil.Error):
            if parent not in found:
                found.update([parent, *parent.children(recursive=True)])
    return set(filter(processes.is_alive, found))


def _started_since(moment: float) -> set[Process]:
    return {process for process in _scanner.scan() if _is_started_since(process, moment)}


def _is_started_since(process: Process, since: float) -> bool:
    is_new = processes.is_alive(process) and _start_of(process) > since - TICK_SECONDS
    return is_new and not _is_shared(process)


def _is_shared(process: Process) -> bool:
    with suppress(psutil.Error):
        command = process.cmdline()
        # A fork has the command line of its parent.
        if process.ppid() == os.getpid() and command != Process().cmdline():
            return any(name in " ".join(command) for name in SHARED)
    return False


def _start_of(process: Process) -> float:
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


def _now() -> float:
    """Return the time by the clock of `_start_of`. Linux tells the time of boot only roughly."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if psutil.LINUX else time.time()
