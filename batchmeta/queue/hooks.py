"""Hooks: the jobs that the end of a lineage queues, for `on_finish`, `webhook` and ON_FAILURE.

A job stores its hooks as the columns that they will have. So any process can end it and queue
them, whether or not it has their code.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from uuid import UUID

from batchmeta import conf, logs
from batchmeta.definitions import registry
from batchmeta.definitions.definition import Definition, PreviewDefinition
from batchmeta.definitions.labels import USER
from batchmeta.definitions.options import Options
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import Job, clock
from batchmeta.queue import admission
from batchmeta.queue.columns import option_columns
from batchmeta.queue.labels import index_labels
from batchmeta.queue.wake import insert_and_announce
from batchmeta.utils import text

MAIL_ADMINS = "batchmeta.mail_admins"
WEBHOOK = "batchmeta.webhook"
LONGEST_CHAIN = 10

Hook = dict[str, Any]
"""Columns of a job, with its `delay` in seconds. Its `payload` lacks the `job_id`."""


def hooks_for(options: Options, root_job_id: UUID, depth: int = 0) -> list[Hook]:
    """Return the hooks that a new lineage's options ask for, or raise `InvalidParameters`."""
    if depth > LONGEST_CHAIN:
        raise InvalidParameters({"on_finish": "Its jobs name each other, and would never end"})
    hooks = []
    if options.on_finish:
        hooks.append(hook_for(options.on_finish, root_job_id, depth=depth))
    if options.webhook:
        check_endpoint(options.webhook)
        hooks.append(hook_for(WEBHOOK, root_job_id, endpoint=options.webhook))
    return hooks


def hook_for(job: Any, root_job_id: UUID, *, depth: int = 0, **payload: str) -> Hook:
    """Return the hook for a definition or its name, or raise `InvalidParameters`."""
    definition = _named(job) if isinstance(job, str) else job
    try:
        definition.check_as_hook(*payload)
    except ValueError as error:
        raise InvalidParameters({"on_finish": str(error)}) from None
    options = definition.request({"job_id": str(root_job_id), **payload}).options
    delay = options.run_after
    return {
        "type": definition.name,
        "payload": payload,
        "labels": options.labels,
        "delay": delay.total_seconds() if isinstance(delay, timedelta) else None,
        "on_finish": hooks_for(options, root_job_id, depth + 1) or None,
        **option_columns(options),
    }


def check_endpoint(name: str, tenant: str = "") -> None:
    """Refuse a name that WEBHOOKS lacks. A tenant that chooses one must choose its own."""
    endpoint = conf.get().WEBHOOKS.get(name)
    if not endpoint or tenant not in ("", endpoint.TENANT):
        # The answer must not reveal the names of other tenants' endpoints.
        whose = "your tenant has" if tenant else "is"
        problem = f"It must name an endpoint that {whose} in the site's settings, and not a URL"
        raise InvalidParameters({"webhook": problem})


def combined(*lists: list[Hook] | None) -> list[Hook] | None:
    """Return the hooks of all these lists, each once."""
    hooks = (hook for each in lists for hook in each or ())
    return list({(h["type"], *h["payload"].values()): h for h in hooks}.values()) or None


def add_to(job: Job, hooks: list[Hook] | None) -> bool:
    """Give more hooks to a batch job, which reads them at its end. Say whether it is still live."""
    if len(combined(job.on_finish, hooks) or ()) == len(job.on_finish or ()):
        return True
    if not (locked := Job.objects.live().lock_by_id(job.pk)):
        return False
    job.on_finish = combined(hooks, locked.on_finish)
    job.save(update_fields=["on_finish"])
    return True


def queue_hooks(ended: Iterable[Job]) -> None:
    """Queue the hooks of these last attempts. Call it in the transaction that ends them."""
    now = cache(clock.now)
    if jobs := [_job_for(hook, job, now) for job in ended for hook in _due_hooks(job)]:
        insert_and_announce(jobs)
        index_labels(jobs)


def running_alert() -> Any:
    """Return the `job_id` of the ON_FAILURE job that this code runs in, or None."""
    if not (alert := conf.get().ON_FAILURE):
        return None
    running = logs.fields()
    return running["job_id"] if _is_same_name(str(running["job"]), alert) else None


def _due_hooks(job: Job) -> Iterator[Hook]:
    yield from job.on_finish or ()
    alert = conf.get().ON_FAILURE
    # A partition's failure is its parent's.
    if alert and job.status == JobStatus.FAILED and not (job.partition or _stems_from(job, alert)):
        # This process may lack the code, and nothing may keep the job from ending.
        hook: Hook = {"type": alert, "payload": {}, "labels": {}, "delay": None}
        with suppress(Exception):
            hook = hook_for(alert, job.root_job_id)
        yield hook


def _stems_from(job: Job | None, name: str) -> bool:
    """Whether a job has this name, or was queued because of one that has."""
    while job and not _is_same_name(job.type, name):
        if job.parent_id:
            job = Job.objects.filter(pk=job.parent_id).first()
        else:
            job = Job.objects.by_job_id(job.caused_by) if job.caused_by else None
    return job is not None


def _job_for(hook: Hook, ended: Job, now: Callable[[], datetime]) -> Job:
    columns = dict(hook)
    columns["payload"] = {"job_id": str(ended.job_id), **hook["payload"]}
    # One mail covers the failures of all tenants, so it belongs to none.
    if hook["type"] != MAIL_ADMINS:
        columns["labels"] = hook["labels"] | {k: v for k, v in ended.labels.items() if k != USER}
    delay = columns.pop("delay")
    job = Job.first_attempt(**columns, defaulted=[], caused_by=ended.job_id)
    admission.admit_new(job, None if delay is None else timedelta(seconds=delay), now)
    return job


def _named(name: str) -> Definition:
    definition = registry.runnable().get(registry.current_name(name))
    if not definition or name in registry.partitions or isinstance(definition, PreviewDefinition):
        raise InvalidParameters({"on_finish": f"There is no job named {text.clean(name, 200)!r}"})
    return definition


def _is_same_name(name: str, other: str) -> bool:
    return registry.current_name(name) == registry.current_name(other)
