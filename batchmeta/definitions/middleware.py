"""Loads the classes of the MIDDLEWARE setting, and finds their methods.

`on_enqueue`, `around` and `is_operator` are public. The middleware in `contrib` also has these
private ones:

- `_around_step(name)`, a context manager around each step that runs;
- `_around_call(job)`, one around each blocking call of an `async` job that shares its thread;
- `_after_failure(job, error)`, once a failure is stored, even one that `around` never saw;
- `_before_exit()`, before a process ends that may skip its `atexit` functions;
- `_labels_each_job = True`, if its labels are for one job, and no schedule is to keep them.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from typing import Any

from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.utils.module_loading import import_string

from batchmeta import conf
from batchmeta.definitions.labels import TENANT, VALUE_LENGTH, validate
from batchmeta.logs import logger
from batchmeta.utils import text


@cache
def load(path: str) -> object:
    """Return the process's one instance of a middleware class, or raise `ImproperlyConfigured`."""
    try:
        instance = import_string(path)()
    except Exception as error:
        reason = text.summarise(error)
        raise ImproperlyConfigured(f"MIDDLEWARE cannot use {path!r}. {reason}") from error
    if not (hasattr(instance, "on_enqueue") or hasattr(instance, "around")):
        raise ImproperlyConfigured(f"MIDDLEWARE {path!r} has neither on_enqueue() nor around().")
    if inspect.iscoroutinefunction(getattr(instance, "on_enqueue", None)):
        raise ImproperlyConfigured(f"MIDDLEWARE {path!r}: on_enqueue() cannot be `async def`.")
    around: Any = getattr(instance, "around", None)
    is_bare = inspect.isgeneratorfunction(around) or inspect.iscoroutinefunction(around)
    if is_bare or inspect.isasyncgenfunction(inspect.unwrap(around)):
        raise ImproperlyConfigured(
            f"MIDDLEWARE {path!r}: around() must be a plain `def` with @contextmanager."
        )
    return instance


def methods(name: str) -> list[Callable[..., Any]]:
    """Return this method of each middleware that has it, in the order of the setting."""
    instances = map(load, conf.get().MIDDLEWARE)
    return [getattr(instance, name) for instance in instances if hasattr(instance, name)]


def labels_each_job(on_enqueue: Callable[..., Any]) -> bool:
    """Whether this method is called at each tick, and not once when the schedule is saved."""
    return hasattr(getattr(on_enqueue, "__self__", None), "_labels_each_job")


def current_tenant() -> str:
    """Return the label `tenant` that middleware would give a job now, or "" if it gives none."""
    labels: dict[str, str] = {}
    for on_enqueue in _labelling_callers():
        on_enqueue(labels)
    return validate(labels).get(TENANT, "")


def is_operator(user: Any) -> bool:
    """Whether middleware lets a user see every tenant in a request that has none."""
    return all(method(user) for method in methods("is_operator"))


def tenant_of_request(user: Any) -> str:
    """Do `current_tenant` for a user's request, which only an operator may make without one."""
    if not ((tenant := current_tenant()) or is_operator(user)):
        raise PermissionDenied("This request has no tenant, and only an operator may see them all.")
    return tenant


def may_give_tenant() -> bool:
    """Whether `current_tenant` can ever return one."""
    return bool(_labelling_callers())


@contextmanager
def as_tenant_of(job: Any) -> Iterator[None]:
    """Run the block inside `around` of each middleware that may label jobs with a tenant."""
    with ExitStack() as stack:
        for method in _labelling_callers():
            if around := getattr(getattr(method, "__self__", None), "around", None):
                stack.enter_context(around(job))
        yield


def announce(job: Any, send: Callable[[], None]) -> None:
    """Send a signal about an ended job as the job's tenant. An error is logged, and not raised."""
    try:
        with as_tenant_of(job) if job.tenant != current_tenant() else nullcontext():
            send()
    except Exception:
        logger.exception("The end of job %s could not be announced as its tenant", job.job_id)


def launcher_label(user: Any, tenant: str) -> str | None:
    """Return the label `user` for a job of this tenant's that a user launches now.

    Tenants may number their users alike, so a user from outside must not pass for one of its own.
    """
    if getattr(user, "pk", None) is None:
        return None
    own = current_tenant() if may_give_tenant() else tenant
    return str(user.pk) if own == tenant else f"{own or 'operator'}:{user.pk}"[-VALUE_LENGTH:]


def _labelling_callers() -> list[Callable[..., Any]]:
    return [method for method in methods("on_enqueue") if not labels_each_job(method)]


def notify(name: str, *arguments: Any) -> None:
    """Call this method of each middleware. An error is logged, and not raised."""
    for path in conf.get().MIDDLEWARE:
        try:
            if method := getattr(load(path), name, None):
                method(*arguments)
        except Exception:
            logger.exception("The middleware %s failed", path)


@contextmanager
def inside(name: str, *arguments: Any) -> Iterator[None]:
    """Run the block inside the context manager that this method of each middleware returns."""
    with ExitStack() as stack:
        for around in methods(name):
            stack.enter_context(around(*arguments))
        yield


def around_step(name: str) -> AbstractContextManager[None]:
    """Run a block inside each middleware's `_around_step`."""
    return inside("_around_step", name)
