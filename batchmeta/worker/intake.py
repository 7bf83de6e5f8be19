"""Takes jobs from the queue to the executors, and gives back those that will not start soon."""

import math
from collections.abc import Callable, Collection, Sequence

from batchmeta import conf
from batchmeta.lifecycle.cancel import release_unstarted
from batchmeta.models import Job
from batchmeta.worker.lanes import Lane
from batchmeta.worker.leases import LeaseRenewer
from batchmeta.worker.runners import Runner
from batchmeta.worker.start_reporter import StartReporter


class Intake:
    """Keeps a worker's lanes supplied. Only the worker's main thread calls these methods."""

    def __init__(
        self,
        lanes: Sequence[Lane],
        leases: LeaseRenewer,
        on_stuck: Callable[[Runner, bool], None] = lambda runner, holds_locks: None,
        max_jobs: float = math.inf,
    ) -> None:
        self.fair_queues: set[str] = set()
        """The queues that are believed to have a job with a fair key."""
        self.end_by = math.inf
        """The monotonic time at which any job that is still running times out."""
        self.starts = StartReporter()
        self.submitted: dict[Runner, Lane] = {}
        """The jobs that an executor has, started or not."""
        self._lanes = lanes
        self._leases = leases
        self._on_stuck = on_stuck
        self._isolated: tuple[Runner, Lane] | None = None
        self._locked: list[Runner] = []
        self._jobs_left = max_jobs

    @property
    def is_idle(self) -> bool:
        """Whether no claimed job is running, or waiting to start or to be given back."""
        return not (self.submitted or self._isolated or self._locked)

    @property
    def has_reached_max_jobs(self) -> bool:
        """Whether `max_jobs` jobs have started."""
        return self._jobs_left <= 0 and not (self.has_unstarted or self._waiting_isolated())

    @property
    def has_unstarted(self) -> bool:
        """Whether a submitted job is still waiting for its turn."""
        return any(lane.executor.has_unstarted for lane in self._lanes)

    @property
    def is_well_supplied(self) -> bool:
        """Whether every lane that has jobs has several more for each of its places."""
        busy = [lane.executor for lane in self._lanes if lane.executor.runners]
        return bool(busy) and all(len(each.runners) > 5 * each.size for each in busy)

    @property
    def expects_jobs(self) -> bool:
        """Whether any queue is believed to have a job to claim."""
        return any(lane.ready_queues for lane in self._lanes)

    def note_ready(self, queues: Collection[str]) -> None:
        """Have the next claims look in these queues too."""
        for lane in self._lanes:
            lane.ready_queues.update(queues)

    def fill(self) -> bool:
        """Claim and submit as many jobs as there is room for. Say whether there was work."""
        found = False
        for lane in self._lanes:
            if not self._isolated:
                found |= self._fill(lane)
        if self._isolated and not self.submitted:
            self._submit(*self._isolated)
        return found or bool(self._isolated)

    def hand_back_stale(self) -> None:
        """Give back the jobs that were claimed ahead and are now stuck behind slow ones."""
        lanes = [] if self._isolated else self._lanes
        self._hand_back([runner for lane in lanes for runner in lane.take_stale()])

    def hand_back_unstarted(self) -> None:
        """Give back every job that has not started."""
        waiting, self._isolated = self._waiting_isolated(), None
        self._hand_back([*waiting, *self._take_unstarted()])

    def suspend_running(self) -> None:
        """Ask running batch jobs to stop at their next checkpoint."""
        for runner in self.submitted:
            runner.suspend()

    def remove(self, runner: Runner) -> Lane | None:
        """Free the place of a runner that has returned or is stuck. Return its lane, once."""
        if lane := self.submitted.pop(runner, None):
            lane.executor.runners.discard(runner)
            lane.prefetch.note_finished(has_rate=bool(runner.job.rate_key))
        self.starts.note_return(runner)
        if self._isolated and runner is self._isolated[0]:
            self._isolated = None
        return lane

    def _fill(self, lane: Lane) -> bool:
        jobs = lane.claim(self._jobs_left, self.fair_queues)
        self._jobs_left -= len(jobs)
        options = {"on_stuck": self._on_stuck, "on_loop": lane.on_loop, "end_by": self.end_by}
        runners = [self._leases.keep(job, **options) for job in jobs]
        for runner in runners:
            self.starts.watch(runner)
        if isolated := next((runner for runner in runners if _needs_isolation(runner.job)), None):
            self._isolated = isolated, lane
            others = [runner for runner in runners if runner is not isolated]
            self._hand_back([*others, *self._take_unstarted()])
            self.suspend_running()
        else:
            for runner in runners:
                self._submit(runner, lane)
        return bool(jobs)

    def _submit(self, runner: Runner, lane: Lane) -> None:
        self.submitted[runner] = lane
        lane.executor.submit(runner)

    def _take_unstarted(self) -> list[Runner]:
        return [runner for lane in self._lanes for runner in lane.executor.take_unstarted()]

    def _waiting_isolated(self) -> list[Runner]:
        isolated = self._isolated and self._isolated[0]
        return [isolated] if isolated and isolated not in self.submitted else []

    def _hand_back(self, runners: list[Runner]) -> None:
        """Give these jobs back, and any that could not be because its row was locked."""
        self._jobs_left += len(runners)
        runners, self._locked = [*self._locked, *runners], []
        if not runners:
            return
        # Stop renewing first, so that these leases expire if the database is away.
        for runner in runners:
            self.submitted.pop(runner, None)
            self._leases.release(runner)
            self.starts.forget(runner)
        locked = release_unstarted([runner.job for runner in runners])
        self._locked = [runner for runner in runners if runner.job in locked]
        self.note_ready({runner.job.queue for runner in runners})


def _needs_isolation(job: Job) -> bool:
    """Whether a job has lost several leases. It may be crashing its process, so it runs alone."""
    return job.recoveries >= max(1, min(2, conf.get().MAX_RECOVERIES))
