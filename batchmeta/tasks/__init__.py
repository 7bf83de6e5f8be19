"""`Backend`, for the TASKS setting of Django's Tasks API."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Lazily: Celery and others import every app's `tasks`, also where there is no Tasks API.
    if name != "Backend":
        raise AttributeError(name)
    from batchmeta.tasks.backend import Backend

    return Backend
