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
]


class NamedSignal(Signal):
    """Django matches senders by identity, so equal names have to be one object."""

    _names: dict[str, str] = {}

    def connect(self, receiver: Any, sender: Any = None, *args: Any, **kwargs: Any) -> None:
        super().connect(receiver, self._name(sender), *args, **kwargs)

    def disconnect(self, receiver: Any = None, sender: Any = None, *args: Any, **kw: Any) -> bool:
        return super().disconnect(receiver, self._name(sender), *args, **kw)

    def emit(self, name: str, /, **arguments: Any) -> None:
        if self.receivers:
            self.send_robust(self._name(name), **arguments)

    def is_heard(self, name: str) -> bool:
        return bool(self.receivers) and self.has_listeners(self._name(name))

    def _name(self, sender: Any) -> str | None:
        if sender is None:
            return None
        name = getattr(sender, "name", sender)
        return self._names.setdefault(name, name)


before_job = NamedSignal()  # run
after_job = NamedSignal()  # execution
before_step = NamedSignal()  # run, step
after_step = NamedSignal()  # run, outcome
before_chunk = NamedSignal()  # run, step
after_chunk = NamedSignal()  # run, step
item_skipped = NamedSignal()  # run, step, skip
item_retried = NamedSignal()  # run, step, phase, error, attempt
lineage_finished = NamedSignal()  # job, error
