"""A job whose end a test chooses, and ways to bring it there."""

from batchmeta import Skip, batch_job, testing
from batchmeta.models import Job, Worker, clock
from batchmeta.queue import claims
from batchmeta.worker.runners.batch import BatchRunner
from tests.testapp.models import Row

BAD = 3


def define_load(**options):
    """Of 1 to 30 it skips BAD, and fails at `fail_at` in its first execution."""
    seen = set()

    @batch_job(**options)
    def load(run, tag: str = "a", fail_at: int = 0):
        """Load thirty numbers."""

        def process(number):
            if number == fail_at and tag not in seen:
                seen.add(tag)
                raise OSError("The share is gone")
            if number == BAD:
                raise ValueError("Three is bad")
            return number

        run.step("prepare", lambda step: step.context.update(prepared=tag))
        run.chunks(
            "numbers",
            reader=range(1, 31),
            processor=process,
            writer=lambda numbers: Row.objects.bulk_create(Row(number=n, tag=tag) for n in numbers),
            chunk_size=10,
            skip=Skip(ValueError, limit=5),
        )

    return load


def ended(definition, **parameters):
    """Run a job until its lineage ends, and return its latest attempt."""
    job = definition.enqueue(**parameters)
    testing.drain(raise_errors=False)
    return job.current()


def claimed(definition, **parameters):
    definition.enqueue(**parameters)
    queues = [definition.options.queue]
    [job] = claims.Claimer("w", {definition.name: definition}).claim(queues, 1, queues)
    return job


def running(definition, **parameters):
    """Leave a batch job as it is between two steps, with a valid lease."""
    job = claimed(definition, **parameters)
    BatchRunner(job, definition).open_session()
    return job.current()


def expire(job):
    Job.objects.filter(pk=job.pk).update(lease_expires_at=clock.from_now(-1))
    return job.current()


def worker(*types, queues=()):
    times = dict.fromkeys(["started_at", "heartbeat_at"], clock.now())
    return Worker.objects.create(
        id=f"worker-{Worker.objects.count()}",
        pid=1,
        threads=1,
        types=list(types),
        queues=list(queues),
        expires_at=clock.from_now(600),
        **times,
    )
