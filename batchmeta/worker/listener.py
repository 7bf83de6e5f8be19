"""Passes the database's notifications on to a worker."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.logs import logger
from batchmeta.queue import wake
from batchmeta.utils import text
from batchmeta.worker.connections.reconnecting import failovers

QUIET_SECONDS = 0.25
RECONNECT_SECONDS = 2


@contextmanager
def listening(deliver: Callable[[str], None]) -> Iterator[None]:
    """While the block runs, call `deliver` from another thread with each notification."""
    closed = threading.Event()

    def listen() -> None:
        while conf.get().NOTIFY:
            known_failovers = failovers.count
            try:
                with closing(dialect().listen(wake.channel(), QUIET_SECONDS)) as messages:
                    for number, message in enumerate(messages):
                        if closed.is_set() or failovers.count != known_failovers:
                            break
                        # At first, catch up on what was sent while nobody listened.
                        if message is not None or number == 0:
                            deliver(message or wake.POLL)
                # After a failover, the notifications are on another server.
                if failovers.count == known_failovers:
                    return
            except Exception as error:
                logger.debug("Polling until LISTEN works again: %s", text.summarise(error))
            if closed.wait(RECONNECT_SECONDS):
                return

    thread = threading.Thread(target=listen, name="batchmeta-listener", daemon=True)
    thread.start()
    try:
        yield
    finally:
        closed.set()
        thread.join(2 * QUIET_SECONDS)
