"""The middleware that the docs show, and one that leaves a caller's label alone."""

from contextlib import contextmanager
from contextvars import ContextVar

current = ContextVar("current", default="")


@contextmanager
def tenant(name):
    token = current.set(name)
    try:
        yield
    finally:
        current.reset(token)


class Middleware:
    def on_enqueue(self, labels):
        if name := current.get():
            labels["tenant"] = name

    def around(self, job):
        return tenant(job.labels.get("tenant", ""))


class Lenient(Middleware):
    def on_enqueue(self, labels):
        if name := current.get():
            labels.setdefault("tenant", name)
