"""The jobs that `.run()` works through itself: its own, and all those that it waits for."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from django.db import IntegrityError
from django.db.models import Q

from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import CLAIMABLE, UNCLAIMED, Gate, JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.exceptions import ConcurrencyKeyActive
from batchmeta.lifecycle.upkeep import Upkeep
from batchmeta.models import Job, Wait
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import alarms
from batchmeta.queue.claims import claim_now
from batchmeta.queue.fanout.children import awaited_by
from batchmeta.queue.poll import poll
from batchmeta.worker.leases import new_worker_id

PAGE = 200
POLL_SECONDS = 0.2


class InlineJobs:
    """A job with its partitions and child jobs, and theirs. Workers may take any of them too."""

    def __init__(self, job: Job, controls: Controls) -> None:
        self._job = job
        self._waits_in_real_time = controls.waits_in_real_time
        self._controls = controls
        self._noted: set[int] = set()
        self._candidates: Iterator[int] = iter(())
        self._upkeep = Upkeep(self._members)

    def claim_next(self) -> Job | None:
        """Lease one that can start now, or return None."""
        if job := self._claim_candidate():
            return job
        self._candidates = (
            pk
            for jobs in self._members()
            for pk in self._ready(jobs).order_by("pk").values_list("pk", flat=True)[:PAGE]
        )
        return self._claim_candidate()

    def upkeep(self) -> bool:
        """Do a worker's upkeep, but recover only these jobs. Say whether anything changed."""
        return self._upkeep.upkeep(poll(), idle=True)

    def pause(self) -> bool:
        """Let time pass, as none of the jobs can start. Say whether one may go on afterwards.

        In a test a sleep takes no time, and nobody could send a message meanwhile.
        """
        if not self._waits_in_real_time:
            waits = [Wait.objects.filter(waiter__in=jobs.values("pk")) for jobs in self._members()]
            if any(alarms.hurry(each.filter(name="")) for each in waits):
                return True
            if any(each.exclude(name="").exists() for each in waits):
                return False
        for wait in Wait.objects.filter(waiter=self._job.pk).exclude(pk__in=self._noted):
            self._noted.add(wait.pk)
            self._controls.note_wait(self._job.job_id, wait)
        time.sleep(POLL_SECONDS)
        return True

    def _claim_candidate(self) -> Job | None:
        for pk in self._candidates:
            # A child waits while a running job has its concurrency key.
            with suppress(ConcurrencyKeyActive, IntegrityError):
                if job := dialect().transact(partial(self._claim, pk)):
                    return job
        return None

    def _claim(self, pk: int) -> Job | None:
        job = self._ready(Job.objects.filter(pk=pk)).select_for_update(skip_locked=True).first()
        return job and claim_now(job, new_worker_id(), registry.runnable()[job.type])

    def _ready(self, jobs: JobQuerySet) -> JobQuerySet:
        unclaimed = jobs.due() if self._waits_in_real_time else jobs.filter(status__in=UNCLAIMED)
        ready = unclaimed.exclude(gate=Gate.HELD)
        # `claim_now` does not wait for a rate, so leave it to the rate to admit a child.
        within_rate = Q(rate_key=None) | Q(gate__in=CLAIMABLE) | Q(pk=self._job.pk)
        return ready.filter(within_rate) if self._waits_in_real_time else ready

    def _members(self) -> Iterator[JobQuerySet]:
        """Yield querysets that together hold these jobs, from the top down."""
        groups, seen = [Job.objects.filter(pk=self._job.pk)], set[int]()
        while groups:
            yield (jobs := groups.pop(0))
            for pk in jobs.filter(status=JobStatus.WAITING).values_list("pk", flat=True):
                if pk not in seen:
                    seen.add(pk)
                    groups += awaited_by(pk)
