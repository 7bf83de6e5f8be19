"""Signals. The sender is the definition's name, and a receiver's error is only logged.

Only `item_retried` can be sent inside a chunk's transaction.
"""

from typing import Any

from django.dispatch import Signal

__all__ = [
    "after_chunk",
    "after_job",
    "after_step",
    "before_chunk",
    "before_job",
    "before_step",
    "item_retried",
    "item_skipped",
    "lineage_finished",
    "schedule_missed",
]


class NamedSignal(Signal):
    """A signal whose sender is a job's name. `sender=` takes the name or the decorated function."""

    # Django matches senders by identity, so equal names have to be one object.
    _names: dict[str, str] = {}
    current_names: dict[str, str] = {}
    """By former name. A renamed job's receivers also hear of the jobs that were stored before."""

    def connect(self, receiver: Any, sender: Any = None, *args: Any, **kwargs: Any) -> None:
        super().connect(receiver, self._name(sender), *args, **kwargs)

    def disconnect(self, receiver: Any = None, sender: Any = None, *args: Any, **kw: Any) -> bool:
        return super().disconnect(receiver, self._name(sender), *args, **kw)

    def emit(self, name: str, /, **arguments: Any) -> None:
        """Send the signal. A receiver's error is logged, and not raised."""
        if self.receivers:
            self.send_robust(self._sender(name), **arguments)

    def is_heard(self, name: str) -> bool:
        """Whether any receiver would get the signal for this job."""
        return bool(self.receivers) and self.has_listeners(self._sender(name))

    def _sender(self, name: str) -> str | None:
        return self._name(self.current_names.get(name, name))

    def _name(self, sender: Any) -> str | None:
        if sender is None:
            return None
        name = getattr(sender, "name", sender)
        return self._names.setdefault(name, name)


before_job = NamedSignal()
"""Sent with `run`, before a batch job's function is called."""
after_job = NamedSignal()
"""Sent with `execution`, once an execution has ended."""
before_step = NamedSignal()
"""Sent with `run` and `step`, before a step starts or resumes."""
after_step = NamedSignal()
"""Sent with `run` and `outcome`, after a step has run."""
before_chunk = NamedSignal()
"""Sent with `run` and `step`, before a chunk's transaction."""
after_chunk = NamedSignal()
"""Sent with `run` and `step`, after a chunk has committed."""
item_skipped = NamedSignal()
"""Sent with `run`, `step` and `skip` for each skipped item, after its chunk has committed."""
item_retried = NamedSignal()
"""Sent with `run`, `step`, `phase`, `error` and `attempt`, before an item is tried again."""
lineage_finished = NamedSignal()
"""Sent with `job` and `error`, when a job's last attempt has ended."""
lineage_failed = NamedSignal()
"""Not public. As `lineage_finished`, but only with an error, so completions stay in bulk."""
schedule_missed = NamedSignal()
"""Sent with `schedule`, `tick` and `job`, once for a tick that did not complete in time."""
