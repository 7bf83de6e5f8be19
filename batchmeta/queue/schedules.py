"""Enqueues the ticks of `schedule=Cron(…)`."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import Definition
from batchmeta.exceptions import Refusal
from batchmeta.logs import logger
from batchmeta.models import Schedule
from batchmeta.models.clock import aware, storable
from batchmeta.queue.enqueue import enqueue


@dataclass(frozen=True)
class Scheduled:
    """One `Cron` of one definition."""

    definition: Definition
    cron: Cron

    @property
    def key(self) -> str:
        """Names the schedule's row. An edited schedule gets a new row, and so no missed tick."""
        return _digest(self._job, self.cron.expression, str(self.cron.tzinfo))

    def tick_key(self, tick: datetime) -> str:
        """Return a tick's idempotency key, which old and new code agree on after an edit."""
        return f"schedule:{self._job}:{tick.isoformat()}"

    @property
    def _job(self) -> str:
        payload = self.definition.request(self.cron.params).arguments.payload
        return _digest(self.definition.name, {name: payload[name] for name in self.cron.params})


def registered() -> Iterator[Scheduled]:
    """Yield the schedules of every registered definition."""
    for definition in list(registry.definitions.values()):
        for cron in definition.schedules:
            yield Scheduled(definition, cron)


def enqueue_due(scheduled: Scheduled, now: datetime) -> datetime:
    """Enqueue the latest tick that has passed, unless a worker has. Return the next tick."""
    return dialect().transact(partial(_advance, scheduled, aware(now)), 0)


def _advance(scheduled: Scheduled, now: datetime) -> datetime:
    definition, cron = scheduled.definition, scheduled.cron
    following = cron.next_tick(now)
    row, _ = Schedule.objects.select_for_update().get_or_create(
        key=scheduled.key, defaults={"type": definition.name, "next_tick": storable(following)}
    )
    if (due := aware(row.next_tick)) > now:
        return due

    tick = cron.latest_tick(due, now)
    row.last_tick, row.next_tick, row.last_job_id = storable(tick), storable(following), None
    try:
        request = definition.using(idempotency_key=scheduled.tick_key(tick)).request(cron.params)
        row.last_job_id = enqueue(replace(request, scheduled_for=tick)).root_job_id
    except Refusal as refusal:
        logger.warning("The tick of %s at %s is left out: %s", definition.name, tick, refusal)
    row.save()
    return following


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
