import time

from django.utils import timezone

from batchmeta import Retry, batch_job, job
from tests.testapp.jobs import write


@job(retry=Retry(attempts=2, backoff=0.5), takes_context=True)
def fails_once(context):
    if context.attempt == 1:
        raise OSError("Not yet.")


@job
def has_no_checkpoint():
    while True:
        time.sleep(0.01)


@job
def swaps_time_zone():
    before = timezone.get_current_timezone_name()
    timezone.activate("Asia/Tokyo")
    return before


@batch_job
def slow_to_begin(run, seconds: float):
    time.sleep(seconds)
    run.step("always", lambda step: None, allow_start_if_complete=True)
    run.chunks("load", reader=range(15), writer=write, chunk_size=10)


@batch_job
def approved(run):
    run.sleep("pause", 0.5)
    return run.wait_for("approval")
