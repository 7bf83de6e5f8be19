"""What is added to a Celery app. Django is not set up yet, so the rest is imported when needed."""

from typing import Any

from celery import Celery, bootsteps, signals

from batchmeta.contrib.celery import prefetch
from batchmeta.contrib.celery.messages import BEAT_SECONDS, MAINTAIN, WORK, Messenger
from batchmeta.definitions import middleware

BEAT_ENTRY = "batchmeta"
# A lease says who has a job, so a message that came back would add nothing.
TASK_OPTIONS = {"acks_late": False, "ignore_result": True}


def register(app: Celery, messenger: Messenger, hand_back_after: float) -> None:
    """Add the tasks, the beat entry, and the steps that each worker runs as it starts."""

    def work(target: str, sent_at: float) -> None:
        from batchmeta.contrib.celery import slot

        slot.current().work(messenger, target, sent_at)

    def maintain(is_alarm: bool = False) -> None:
        from batchmeta.contrib.celery import slot

        slot.current().maintain(messenger, is_alarm=is_alarm)

    class Batchmeta(bootsteps.StartStopStep):  # type: ignore[misc]
        def create(self, worker: Any) -> Any:
            from batchmeta.contrib.celery.node import Node

            return Node(worker, messenger.routes, hand_back_after)

        def close(self, worker: Any) -> None:
            self.obj.note_stopping()

    class BatchmetaConsumer(bootsteps.Step):  # type: ignore[misc]
        def create(self, consumer: Any) -> None:
            if messenger.routes.served_by(app.amqp.queues.consume_from) is not None:
                consumer.loop = prefetch.reconnecting(consumer.loop)

    def add_beat_entry(**kwargs: Any) -> None:
        entry = {"task": MAINTAIN, "schedule": BEAT_SECONDS}
        entry["options"] = {"queue": messenger.routes.first}
        app.conf.beat_schedule.setdefault(BEAT_ENTRY, entry)

    def before_exit(**kwargs: Any) -> None:
        messenger.flush()
        middleware.notify("_before_exit")

    app.task(name=WORK, **TASK_OPTIONS)(work)
    app.task(name=MAINTAIN, **TASK_OPTIONS)(maintain)
    app.steps["worker"].add(Batchmeta)
    app.steps["consumer"].add(BatchmetaConsumer)
    # As late as can be, since the site may still assign a `beat_schedule` of its own.
    app.on_after_finalize.connect(add_beat_entry, weak=False)
    if app.finalized:
        add_beat_entry()
    signals.worker_process_shutdown.connect(before_exit, weak=False)
