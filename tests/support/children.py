"""A parent whose child jobs are in every state, for the tests of the front ends."""

from batchmeta import Retry, batch_job, job
from batchmeta.lifecycle import parents
from tests.support.queue import claim, run


def waiting_parent():
    """Child 0 completed, 1 failed twice, 2 completed on its retry, 3 is ready and 4 is held."""

    @job(takes_context=True, retry=Retry(attempts=2, backoff=0))
    def mail(context, n: int):
        if n == 1 or (n, context.attempt) == (2, 1):
            raise OSError("<b>No such mailbox</b>")

    @batch_job
    def mailing(run):
        run.jobs("send", mail, [{"n": n} for n in range(5)], max_parallel=1)

    parent = mailing.enqueue()
    for _ in range(6):
        run(*claim())
        parents.sweep()
    return parent.current()
