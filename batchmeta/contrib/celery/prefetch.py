"""A worker fetches messages ahead, and a broker limits how long they may wait behind a job."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import Celery

CONSUMER_TIMEOUT_MS = 30 * 60 * 1000
"""RabbitMQ's default. A client cannot ask for the server's own setting."""


def time_allowed(app: Celery) -> float:
    """Return the seconds until the broker takes back a message that is not acknowledged."""
    if app.connection_for_read().transport.driver_type != "amqp":
        return float(app.conf.broker_transport_options.get("visibility_timeout") or math.inf)
    arguments = (queue.queue_arguments or {} for queue in app.amqp.queues.consume_from.values())
    timeouts = (float(each.get("x-consumer-timeout", CONSUMER_TIMEOUT_MS)) for each in arguments)
    return min(timeouts, default=CONSUMER_TIMEOUT_MS) / 1000


def reconnecting(loop: Callable[..., None]) -> Callable[..., None]:
    """Make a consumer's loop take RabbitMQ's consumer timeout for a lost connection.

    RabbitMQ closes the channel, and Celery would exit. A job with no checkpoint can outlast any
    timeout, and the beat entry sees to it that a message is waiting.
    """

    def run(consumer: Any, *arguments: Any) -> None:
        try:
            loop(consumer, *arguments)
        except consumer.channel_errors as error:
            if "delivery acknowledgement" not in str(error):
                raise
            # Celery would only drop the socket, and might be back before RabbitMQ has noticed and
            # has freed the worker's exclusive queues.
            with suppress(*consumer.connection_errors, *consumer.channel_errors):
                consumer.connection.connection.close()
            raise ConnectionResetError(str(error)) from error

    return run
