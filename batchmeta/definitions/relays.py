"""Callbacks that announce new jobs to workers that do not listen to the database (Celery's)."""

from collections.abc import Callable, Collection

Relay = Callable[[Collection[str]], None]
"""Is given the names of queues that may have work. It must neither block nor raise."""

installed: list[Relay] = []
