"""What has been done in the open transaction. pymongo tells only a command listener."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from pymongo import monitoring

from batchmeta.databases.rehearsal import LastingWrite, is_rehearsal
from batchmeta.databases.transactions import Watch

READS = frozenset({"aggregate", "count", "distinct", "find", "getMore", "killCursors"})
INQUIRIES = frozenset(
    {"buildinfo", "collstats", "dbstats", "endsessions", "explain", "hello", "ismaster", "ping"}
    | {"listcollections", "listdatabases", "listindexes", "serverstatus"}
)
"""The other commands that change no data, in lower case."""
# NoSuchTransaction, TransactionExceededLifetimeLimitSeconds, Interrupted.
ABORTED = frozenset({251, 290, 11601})


@dataclass
class Trace:
    """What the commands of one open transaction have done."""

    wrote: bool = False
    """A command has written, or failed."""
    broken: bool = False
    """One has failed, after which MongoDB takes no other."""
    aborted: bool = False
    """One has found the transaction gone, which is no fault of its own."""
    request_id: int | None = None
    watches: list[Watch] = field(default_factory=list)

    def note_write(self) -> None:
        """Note that there is something to roll back."""
        self.wrote = True
        for watch in self.watches:
            watch.wrote = True


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


class Tracer(monitoring.CommandListener):
    """It is called in the thread that runs the command."""

    def started(self, event: monitoring.CommandStartedEvent) -> None:
        if (trace := current.get()) and "autocommit" in event.command:
            trace.request_id = event.request_id
            for watch in trace.watches:
                watch.queried = True
            if event.command_name not in READS:
                trace.note_write()
        elif is_rehearsal() and "autocommit" not in event.command and _may_write(event):
            # The command has not been sent yet. pymongo would only log an `Exception`.
            raise LastingWrite(
                f"A preview could not undo {event.command_name} on MongoDB outside a step's "
                "transaction. Leave it out when run.dry_run is set."
            )

    def succeeded(self, event: monitoring.CommandSucceededEvent) -> None:
        if "writeErrors" in event.reply:
            self._note_failure(event.request_id)

    def failed(self, event: monitoring.CommandFailedEvent) -> None:
        self._note_failure(event.request_id, event.failure.get("code"))

    def _note_failure(self, request_id: int, code: int | None = None) -> None:
        if (trace := current.get()) and trace.request_id == request_id:
            trace.note_write()
            trace.broken = True
            trace.aborted |= code in ABORTED


def _may_write(event: monitoring.CommandStartedEvent) -> bool:
    if event.command_name == "aggregate":
        return any("$out" in stage or "$merge" in stage for stage in event.command["pipeline"])
    return event.command_name not in READS and event.command_name.lower() not in INQUIRIES
