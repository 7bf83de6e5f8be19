"""Has a site's Celery workers run its jobs. Importing it loads no models and no settings."""

from collections.abc import Mapping

from celery import Celery
from django.core.exceptions import ImproperlyConfigured

from batchmeta.contrib.celery.messages import Messenger, Routes
from batchmeta.contrib.celery.tasks import register
from batchmeta.definitions import relays

__all__ = ["install"]


def install(
    app: Celery, *, queues: Mapping[str, str] | None = None, hand_back_after: float = 300
) -> None:
    """Add two tasks and one beat entry to an app, and send it a message after each enqueue.

    Args:
        app: The site's Celery app.
        queues: The Celery queue for each batchmeta queue that Celery is to run. Without it, Celery
            runs them all, on the queue to which it routes the task `batchmeta.work`.
        hand_back_after: The seconds after which a batch job goes back to the queue at its next
            checkpoint. A time limit or a visibility timeout may shorten that.
    """
    if not isinstance(app, Celery):
        raise ImproperlyConfigured(f"install() takes your Celery app, not {app!r}.")
    if not (isinstance(hand_back_after, int | float) and hand_back_after >= 1):
        raise ImproperlyConfigured(
            f"hand_back_after must be a number of seconds, 1 or more, not {hand_back_after!r}."
        )
    if any(getattr(relay, "app", None) is app for relay in relays.installed):
        raise ImproperlyConfigured("install() was already called for this Celery app.")
    messenger = Messenger(app, Routes(app, queues))
    register(app, messenger, hand_back_after)
    relays.installed.append(messenger)
