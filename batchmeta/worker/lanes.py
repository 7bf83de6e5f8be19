"""A worker's lanes: its threads and, with `--async-jobs`, its event loop."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from batchmeta.definitions import registry
from batchmeta.definitions.definition import Definition
from batchmeta.models import Job
from batchmeta.queue.claims import Claimer
from batchmeta.worker.executor import Executor
from batchmeta.worker.loop_executor import LoopExecutor
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.prefetch import Prefetch
from batchmeta.worker.runners import Runner
from batchmeta.worker.runners.loop import fits_loop

MakeExecutor = Callable[[int, Callable[[Runner], None]], Executor]


@dataclass
class Lane:
    """An executor with a claimer of its own, so that a full lane holds up no other."""

    executor: Executor
    claimer: Claimer
    prefetch: Prefetch = field(default_factory=Prefetch)
    on_loop: bool = False
    ready_queues: set[str] = field(default_factory=set)
    """The queues that are believed to have a job for this lane."""

    def claim(self, most: float, fair_queues: Collection[str]) -> list[Job]:
        """Claim as many jobs as there is room for, and no more than `most`."""
        room = int(min(self.prefetch.room(self.executor.size, len(self.executor.runners)), most))
        if not (self.ready_queues and room > 0) or self.executor.is_blocked:
            return []
        jobs = self.claimer.claim(self.ready_queues, room, fair_queues)
        self.prefetch.note_claim()
        if len(jobs) < room:
            self.ready_queues.clear()
        return jobs

    def take_stale(self) -> list[Runner]:
        """Withdraw the jobs that were claimed ahead and are now stuck behind slow ones."""
        if not (self.executor.has_unstarted and self.prefetch.is_stale()):
            return []
        self.prefetch.reset()
        return self.executor.take_unstarted()


def make_lanes(
    worker_id: str,
    options: WorkerOptions,
    make_executor: MakeExecutor,
    on_return: Callable[[Runner], None],
) -> list[Lane]:
    """Start a worker's executors, and share the registered jobs out between them."""
    jobs: Mapping[str, Definition] = registry.runnable()
    for_loop = {name: job for name, job in jobs.items() if options.async_jobs and fits_loop(job)}
    for_threads = {name: job for name, job in jobs.items() if name not in for_loop}
    lanes = [Lane(make_executor(options.threads, on_return), Claimer(worker_id, for_threads))]
    if for_loop:
        loop = LoopExecutor(options.async_jobs, options.threads, on_return)
        lanes.append(Lane(loop, Claimer(worker_id, for_loop), on_loop=True))
    return lanes
