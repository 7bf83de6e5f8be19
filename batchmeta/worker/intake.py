"""Takes jobs from the queue to an executor, and gives back those that will not start soon."""

import math
from collections.abc import Callable

from batchmeta import conf
from batchmeta.definitions import registry
from batchmeta.lifecycle.cancel import release_unstarted
from batchmeta.models import Job
from batchmeta.queue.claims import Claimer
from batchmeta.worker.executor import Executor
from batchmeta.worker.lease_renewer import LeaseRenewer
from batchmeta.worker.prefetch import Prefetch
from batchmeta.worker.runners import Runner
from batchmeta.worker.starts import Starts


class Intake:
    """Keeps one executor supplied. Only the worker's main thread calls these methods."""

    def __init__(
        self,
        worker_id: str,
        executor: Executor,
        leases: LeaseRenewer,
        prefetch: Prefetch,
        on_stuck: Callable[[Runner], None] = lambda runner: None,
        max_jobs: float = math.inf,
    ) -> None:
        self.ready_queues: set[str] = set()
        """The queues that are believed to have a job to claim."""
        self.fair_queues: set[str] = set()
        """Those of them that are believed to have a job with a fair key."""
        self.starts = Starts()
        self._executor = executor
        self._leases = leases
        self._prefetch = prefetch
        self._on_stuck = on_stuck
        self._claimer = Claimer(worker_id, registry.runnable())
        self._isolated: Runner | None = None
        self._locked: list[Runner] = []
        self._allowance = max_jobs

    @property
    def is_idle(self) -> bool:
        """Whether no claimed job is running, or waiting to start or to be given back."""
        return not (self._executor.runners or self._isolated or self._locked)

    @property
    def is_spent(self) -> bool:
        """Whether `max_jobs` jobs have started."""
        waiting = self._executor.has_unstarted or self._waiting_isolated()
        return self._allowance <= 0 and not waiting

    def fill(self) -> bool:
        """Claim and submit as many jobs as there is room for. Say whether there was work."""
        if self._isolated:
            self._start_isolated(self._isolated)
            return True
        room = self._prefetch.room(self._executor.size, len(self._executor.runners))
        room = int(min(room, self._allowance))
        if not (self.ready_queues and room):
            return False

        jobs = self._claimer.claim(self.ready_queues, room, self.fair_queues)
        self._prefetch.note_claim()
        self._allowance -= len(jobs)
        if len(jobs) < room:
            self.ready_queues.clear()
        runners = [self._leases.keep(job, on_stuck=self._on_stuck) for job in jobs]
        for runner in runners:
            self.starts.watch(runner)
        if isolated := next((runner for runner in runners if _needs_isolation(runner.job)), None):
            self._isolated = isolated
            others = [runner for runner in runners if runner is not isolated]
            self._hand_back([*others, *self._executor.take_unstarted()])
            self.suspend_running()
            self._start_isolated(isolated)
        else:
            for runner in runners:
                self._executor.submit(runner)
        return bool(jobs)

    def hand_back_stale(self) -> None:
        """Give back the jobs that were claimed ahead and are now stuck behind slow ones."""
        if self._executor.has_unstarted and not self._isolated and self._prefetch.is_stale():
            self._prefetch.reset()
            self._hand_back(self._executor.take_unstarted())
        elif self._locked:
            self._hand_back([])

    def hand_back_unstarted(self) -> None:
        """Give back every job that has not started."""
        waiting, self._isolated = self._waiting_isolated(), None
        self._hand_back([*waiting, *self._executor.take_unstarted()])

    def suspend_running(self) -> None:
        """Ask running batch jobs to stop at their next checkpoint."""
        for runner in self._executor.runners:
            runner.suspend()

    def remove(self, runner: Runner) -> None:
        """Free the place of a runner that has returned, or is stuck."""
        self._executor.runners.discard(runner)
        self._prefetch.note_finished()
        self.starts.note_return(runner)
        if runner is self._isolated:
            self._isolated = None

    def _start_isolated(self, runner: Runner) -> None:
        if not self._executor.runners:
            self._executor.submit(runner)

    def _waiting_isolated(self) -> list[Runner]:
        isolated = self._isolated
        return [isolated] if isolated and isolated not in self._executor.runners else []

    def _hand_back(self, runners: list[Runner]) -> None:
        """Give these jobs back, and any that could not be because its row was locked."""
        self._allowance += len(runners)
        runners, self._locked = [*self._locked, *runners], []
        if not runners:
            return
        # Stop renewing first, so that these leases expire if the database is away.
        for runner in runners:
            self._leases.release(runner)
            self.starts.forget(runner)
        locked = release_unstarted([runner.job for runner in runners])
        self._locked = [runner for runner in runners if runner.job in locked]
        self.ready_queues.update(runner.job.queue for runner in runners)


def _needs_isolation(job: Job) -> bool:
    """Whether a job has lost several leases. It may be crashing its process, so it runs alone."""
    return job.recoveries >= max(1, min(2, conf.get().MAX_RECOVERIES))
