"""Points at which a worker's thread can be caught, so that a fault lands exactly there.

The driver leaves a file with the point's name. The first thread to pass renames it, and waits
until the driver deletes it.
"""

import logging
import os
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from batchmeta.logs import JobFilter

DIRECTORY = "CHAOS_POINTS"

BEFORE_CHUNK = "before a chunk"
IN_CHUNK = "inside a chunk"
IN_COPY = "inside COPY"
BEFORE_COMMIT = "past the fence, before COMMIT"
STEP_START = "as a step starts"
BETWEEN_STEPS = "between steps"
IN_FILES = "while moving an export's files"
IN_ATOMIC = "inside an atomic job"
IN_FAN_OUT = "while queueing child jobs"
IN_WAIT = "while taking a message"
IN_BOOKKEEPING = "inside the queue's own transaction"
AT_END = "at a job's last line"
# At these three the thread goes on to do itself harm.
WORK_REPLY = "to a job's COMMIT"
BOOKKEEPING_REPLY = "to the queue's COMMIT"
CLOCK = "clock"

BATCH_JOB, PARTITION = "batch job", "partition"

exempt = False


def timed(point, kind):
    """The same point, but only inside a step of a batch job or a partition that has a timeout."""
    return f"{point} of a timed {kind}"


def reach(point):
    """If the driver waits for this point, stay until released. Return the driver's message."""
    directory = os.environ.get(DIRECTORY)
    if exempt or not directory:
        return None
    record = logging.makeLogRecord({})
    JobFilter().filter(record)
    if record.step and record.job.startswith("timed_"):
        own = timed(point, PARTITION if ":" in record.step else BATCH_JOB)
        point = own if Path(directory, own).exists() else point
    if not Path(directory, point).exists():
        return None
    taken = Path(directory, f"{os.getpid()}_{threading.get_ident()}_{record.job_id or ''}")
    try:
        message = Path(directory, point).read_text()
        Path(directory, point).rename(taken)
    except FileNotFoundError:
        return None
    while taken.exists():
        time.sleep(0.002)
    return message


@dataclass
class Catch:
    path: Path

    def __post_init__(self):
        pid, _, self.job_id = self.path.name.split("_")
        self.pid = int(pid)
        self.mark = f"batchmeta:{self.job_id.replace('-', '')}:"
        """How the name of a transaction of the thread's job begins."""

    def release(self):
        self.path.unlink(missing_ok=True)


class Points:
    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        self._locks = defaultdict(threading.Lock)

    def catch(self, point, message="go", patience=5):
        """Hold the next thread that reaches a point. Return None if none comes."""
        with self._locks[point]:
            draft = self.directory / f"{point}.draft"
            draft.write_text(message)
            inode = draft.stat().st_ino
            order = draft.rename(self.directory / point)
            give_up = time.monotonic() + patience
            while order.exists() and time.monotonic() < give_up:
                time.sleep(0.005)
            order.unlink(missing_ok=True)
            for entry in os.scandir(self.directory):
                if entry.inode() == inode and entry.name[0].isdigit():
                    return Catch(Path(entry))
            return None

    def held_jobs(self):
        """Return the ids of the jobs whose threads are being held."""
        return [job_id for path in self.directory.glob("[0-9]*") if (job_id := Catch(path).job_id)]
