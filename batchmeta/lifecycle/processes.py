"""Finds and ends the operating system's processes that a worker's jobs have started.

A process whose parent has exited is nobody's descendant. So on Linux a worker sets a mark that all
its processes inherit: the value of RLIMIT_LOCKS, which has had no effect since Linux 2.4. Unlike a
process group or a variable, that survives `start_new_session=True` and `env={}`.
"""

import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import psutil
from psutil import Process

from batchmeta.logs import logger

PID_BITS = 22
EXIT_SECONDS = 5


def mark(worker_id: str) -> Callable[[], object]:
    """Mark the processes that this one starts from now on. Return a function that ends that."""
    with suppress(OSError, ValueError, psutil.Error):  # The hard limit has been lowered.
        if psutil.LINUX:
            limit = partial(Process().rlimit, psutil.RLIMIT_LOCKS)
            soft, hard = limit()
            limit((_worker_hash(worker_id) << PID_BITS | os.getpid(), hard))
            return partial(limit, (soft, hard))
    return lambda: None


def started_here() -> set[Process]:
    """Return this process's descendants, and those with its mark that have lost their parent."""
    found = set(Process().children(recursive=True))
    this = Process()
    worker, pid = _mark_of(this.pid)
    if worker > 0 and pid == this.pid:
        found.update(each for each in _marked_by(worker) if _mark_of(each.pid) == (worker, pid))
    return found - {this}


def end_orphans(worker_id: str) -> None:
    """End what was started on this host by processes of a worker that are dead."""

    def is_orphan(process: Process) -> bool:
        worker, pid = _mark_of(process.pid)
        with suppress(psutil.NoSuchProcess):
            return worker == wanted and is_alive(process) and not is_alive(Process(pid))
        return True

    wanted = _worker_hash(worker_id)
    # A scan misses the new child of a process that exits before it is looked at.
    for _ in range(2):
        end(suspend(lambda: filter(is_orphan, _marked_by(wanted))))


def suspend(find: Callable[[], Iterable[Process]]) -> set[Process]:
    """Suspend the processes that are found, until none is left that could start another."""
    found: set[Process] = set()
    while new := set(find()) - found:
        found |= new
        if not [process for process in new if _signal(process.suspend)]:
            break
    return found


def kill(processes: Iterable[Process]) -> list[Process]:
    """Kill processes, and return those that could be."""
    return [process for process in processes if _signal(process.kill)]


def end(processes: Iterable[Process]) -> None:
    """Kill processes and wait for their exit. Whoever started one collects its status."""
    killed, give_up = kill(processes), time.monotonic() + EXIT_SECONDS
    while any(map(is_alive, killed)) and time.monotonic() < give_up:
        time.sleep(0.005)


def is_alive(process: Process) -> bool:
    """Whether a process has yet to exit."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _signal(send: Callable[[], None]) -> bool:
    try:
        with suppress(psutil.NoSuchProcess):
            send()
    except psutil.AccessDenied as error:
        logger.warning("Process %s belongs to another user, and cannot be ended.", error.pid)
        return False
    return True


def _marked_by(worker: int) -> Iterator[Process]:
    """Yield the processes whose mark has this hash. A `Process` costs far more than a mark."""
    for pid in psutil.pids() if psutil.LINUX else ():
        with suppress(psutil.Error):
            if _mark_of(pid)[0] == worker:
                yield Process(pid)


def _mark_of(pid: int) -> tuple[int, int]:
    """Return the hash and the process id of the worker that marked a process."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError):
            return divmod(resource.prlimit(pid, psutil.RLIMIT_LOCKS)[0], 1 << PID_BITS)
    return 0, 0


def _worker_hash(worker_id: str) -> int:
    # A process id means something else in another container.
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return int.from_bytes(hashlib.sha256(f"{worker_id} {namespace}".encode()).digest()[:5]) + 1
