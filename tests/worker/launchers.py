"""Twenty processes that launch at one moment. Prints how many got each answer."""

import json
import multiprocessing
import sys
from collections import Counter

import django
from django.db import connection
from django.test import override_settings

PROCESSES = 20


def launch(how, name):
    from batchmeta.repository import get_repository
    from batchmeta.repository.identity import identify
    from tests.testapp.jobs import one_step

    if how == "run":
        return one_step.run(name=name)
    # Past the queue, whose own index would already keep all but one out.
    return get_repository().launch(identify(one_step, {"name": name}))


def compete(how, name, level, barrier, answers):
    with override_settings(BATCHMETA={"ISOLATION_LEVEL_FOR_CREATE": level}):
        connection.ensure_connection()
        barrier.wait()
        try:
            launch(how, name)
            answers.put("ok")
        except Exception as error:
            print(repr(error))
            answers.put(type(error).__name__)


def main(how, names, *levels):
    django.setup()
    import batchmeta.worker.inline  # noqa: F401
    from batchmeta.repository import get_repository

    if how == "restart":
        get_repository().end_execution(launch(how, "same").id, "FAILED")
        connection.close()
        if connection.vendor == "postgresql":
            connection.close_pool()  # Its threads would not survive the fork.
    fork = multiprocessing.get_context("fork")
    barrier, answers = fork.Barrier(PROCESSES), fork.Queue()
    children = []
    for n in range(PROCESSES):
        arguments = (how, "same" if names == "same" else str(n), levels[n % len(levels)])
        children.append(fork.Process(target=compete, args=(*arguments, barrier, answers)))
        children[-1].start()
    counted = Counter(answers.get() for _ in children)
    for child in children:
        child.join()
    print(json.dumps(counted))


if __name__ == "__main__":
    main(*sys.argv[1:])
