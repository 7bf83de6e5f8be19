"""Parts for the jobs that the engine's tests define."""

from batchmeta import batch_job, operations
from batchmeta.repository import get_repository
from tests.testapp.models import Row


class Boom(Exception):
    pass


def boom(*arguments):
    raise Boom("boom")


def nothing(*arguments):
    pass


def write(numbers):
    Row.objects.bulk_create(Row(number=number) for number in numbers)


def failing(function, *bad, times=float("inf"), error=Boom):
    """Wrap a processor or a writer, so that it raises after its work on any of the `bad` items."""

    def wrapper(given):
        nonlocal times
        result = function(given)
        if times and any(item in bad for item in (given if isinstance(given, list) else [given])):
            times -= 1
            raise error("bad item")
        return result

    return wrapper


def same(item):
    return item


def one_step(**options):
    """Define a job of one chunked step."""

    @batch_job
    def job(run):
        run.chunks("load", **{"reader": range(10), "writer": write, "chunk_size": 3, **options})

    return job


def written():
    return list(Row.objects.order_by("pk").values_list("number", flat=True))


def latest():
    return get_repository().executions(limit=1)[0]


def outcome():
    """The last step's outcome, over all executions of the latest instance."""
    return operations.outcomes(latest().id)[-1]


def steps(execution):
    return [(step.name, step.status) for step in execution.steps]


class Counting:
    """A reader as a user would write one. `faults` maps a number to what to raise, once each."""

    def __init__(self, stop, *, bad=(), faults=None):
        self.stop, self.bad, self.faults = stop, bad, faults or {}
        self.at = 0

    def read(self, position):
        self.at = position or 0
        while (number := self.at) < self.stop:
            if self.faults.get(number):
                raise self.faults[number].pop(0)
            self.at += 1
            if number in self.bad:
                raise Boom(f"record {number} is bad")
            yield number

    def position(self):
        return self.at
