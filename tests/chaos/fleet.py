"""The workers of a trial. One that a fault ends is replaced, and any other exit is reported."""

import multiprocessing
import os
import signal
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from batchmeta.models import Worker
from tests.chaos import worker
from tests.chaos.site import PATIENCE, eventually

# The time to resume assumes a free thread, and a processor that is not saturated.
SIZE = 9

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([worker.__name__])


@dataclass(eq=False)
class Member:
    process: multiprocessing.Process
    supervised: bool
    engaged: bool = False


@dataclass
class Victim:
    member: Member
    pid: int
    """Of the process that runs jobs, which under a supervisor is not the member's."""
    worker_id: str


class Fleet:
    def __init__(self, url, directory, fenced, complaints):
        self.complaints = complaints
        self._options = {"url": url, "directory": directory, "fenced": fenced}
        # Starting a process polls all the others, and polling is not safe for threads.
        self._lock = threading.RLock()
        self._members = {}

    def __enter__(self):
        # Few have a supervisor, whose processes take a hundred times as long to start.
        for number in range(SIZE):
            self._start(supervised=number == 0 and self._options["fenced"])
        return self

    def __exit__(self, *exception):
        for pid, member in self._members.items():
            if member.process.exitcode is None:
                with suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
                member.process.kill()
                member.process.join()

    @contextmanager
    def engage(self, pid):
        """Yield the victim with this process id, or None if another fault is busy with it."""
        with self._lock:
            try:
                member = self._members.get(os.getpgid(pid))
            except ProcessLookupError:
                member = None
            if free := member and not member.engaged:
                member.engaged = True
        if not free:
            yield None
            return
        try:
            registered = Worker.objects.filter(pid=pid).order_by("started_at")
            row = eventually(registered.last, patience=2)
            yield row and Victim(member, pid, row.id)
        finally:
            member.engaged = False

    def replace(self, member, status):
        self._see_off(member, status)
        with self._lock:
            self._start(member.supervised)

    def dismiss(self):
        """Stop all in good order, so that whatever a woken worker still has to do is done."""
        for pid, member in list(self._members.items()):
            if (status := self._status(member)) is not None:
                self.complaints.append(f"Worker {pid} exited by itself, with {status}.")
            # Until it has registered, it may not have its signal handlers.
            elif member.supervised or eventually(Worker.objects.filter(pid=pid).exists):
                member.process.terminate()
        for member in list(self._members.values()):
            self._see_off(member, 0)

    def _see_off(self, member, status):
        pid = member.process.pid
        if not eventually(lambda: self._status(member) is not None):
            self.complaints.append(f"Worker {pid} did not exit within {PATIENCE} s.")
            os.killpg(pid, signal.SIGKILL)
        elif self._status(member) != status:
            self.complaints.append(f"Worker {pid} exited with {self._status(member)}.")
        with self._lock:
            del self._members[pid]

    def _status(self, member):
        with self._lock:
            return member.process.exitcode

    def _start(self, supervised):
        process = _forks.Process(
            target=worker.main, kwargs={"supervised": supervised, **self._options}
        )
        process.start()
        self._members[process.pid] = Member(process, supervised)
