"""Jobs that fail, wait and log in every way, for this process and for real workers."""

import base64
import logging
import time

import sentry_sdk
from django.contrib.auth import get_user_model

from batchmeta import Retry, RetryLater, Secret, StepFailed, batch_job, job, partition
from tests.observing.site import tenant
from tests.testapp.jobs import reach, write

logger = logging.getLogger("shop.orders")


@job
def plain():
    write([1], tenant.get())


@job(name="coroutine")
async def coroutine():
    return tenant.get()


@job(atomic=True)
def atomic(fail: bool = False):
    write([1], tenant.get())
    logger.info("Wrote a row")
    if fail:
        raise ValueError("no stock")


@job(takes_context=True, retry=Retry(attempts=2, backoff=0))
def flaky(context):
    write([context.attempt], tenant.get())
    logger.info("Attempt %d", context.attempt)
    if context.attempt == 1:
        raise ValueError("no stock")


@job
def postponed():
    raise RetryLater(3600)


@partition
def share(run, number: int):
    run.step("write", lambda step: write([number], tenant.get()))


@batch_job
def fan_out(run):
    logger.info("From the top")
    run.partitions("shares", share, [{"number": 1}, {"number": 2}])
    run.step("sum", lambda step: write([3], tenant.get()))


@batch_job
def two_steps(run, fail: bool = False, catch: bool = False):
    def second(step):
        if fail:
            raise ValueError("no stock")

    run.step("first", lambda step: write([1], tenant.get()))
    try:
        run.step("second", second)
    except StepFailed:
        if not catch:
            raise


@job
def leaky(token: Secret[str], log_first: bool = False):
    clear = token.get_secret_value()
    encoded = base64.b64encode(clear.encode())  # noqa: F841
    logger.warning("Calling with %s", clear, extra={"headers": {"X-Key": clear}})
    sentry_sdk.add_breadcrumb(message=f"GET /?key={clear}", data={"raw": clear.encode()})
    try:
        try:
            raise OSError(13, f"refused {clear}")
        except OSError as error:
            raise ValueError(f"cannot use {clear}") from error
    except ValueError:
        if log_first:
            logger.exception("It failed")
        raise


@job
def tagging(name: str):
    sentry_sdk.set_tag(name, "yes")
    logger.warning("Tagged %s", name)
    raise ValueError(name)


@job(timeout=0.2)
def spinning():
    while True:
        time.sleep(0.01)


@job(timeout=0.2)
def stuck():
    time.sleep(60)


@job
def chatty(lines: int = 1, word: str = "Line", directory: str = ""):
    for number in range(1, lines + 1):
        logger.info("%s %d", word, number)
    if directory:
        reach(directory, word)
        logger.info("%s is done", word)


@batch_job
def invite(run, address: str):
    def send(items):
        get_user_model().objects.filter(username="the site's own").exists()
        raise ValueError("It is down.")

    run.chunks("send", reader=[1], writer=send)
