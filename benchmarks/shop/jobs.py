from batchmeta import job
from benchmarks.drivers import report_delay
from benchmarks.shop.models import Note


@job
def noop(number: int) -> None:
    pass


@job
def insert(number: int) -> None:
    Note.objects.create(number=number)


@job
def ping(sent: float) -> None:
    report_delay(sent)
