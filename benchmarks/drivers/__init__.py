"""One module for each queue, run in that queue's environment.

Its functions are verbs: `install`, `fill(job, count)`, `enqueue(count)`, `ping(count)`, `work`.
"""

import os
import sys
import time

PING_SECONDS = 0.02


def timed(function):
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


def paced(count):
    """Yield the time, at intervals in which a worker goes idle."""
    for _ in range(count):
        time.sleep(PING_SECONDS)
        yield time.monotonic()


def report_delay(sent):
    """The monotonic clock is the same for all processes of a machine."""
    os.write(sys.stdout.fileno(), f"{time.monotonic() - sent}\n".encode())
