"""Runs Django's tasks as plain jobs. `@task` builds the backend early, so models load late."""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from asgiref.sync import iscoroutinefunction, sync_to_async
from django.db.backends.utils import truncate_name

from batchmeta import exceptions, signals
from batchmeta.decorators.decorated import DecoratedJob
from batchmeta.definitions import payload_limits, registry
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.signature import Signature
from batchmeta.tasks import announcing, compat
from batchmeta.worker.context import JobContext

if TYPE_CHECKING:
    from batchmeta.models import Job


def _arguments(args: list[Any], kwargs: dict[str, Any]) -> None:
    """The signature of every task's job."""


class Backend(compat.backends.BaseTaskBackend):  # type: ignore[misc]
    """OPTIONS may give ATTEMPTS, BACKOFF and TIMEOUT, for all of the backend's tasks."""

    supports_defer = True
    supports_async_task = True
    supports_get_result = True
    supports_priority = True

    def validate_task(self, task: Any) -> None:
        """Check a task as Django does, and register it as a job."""
        super().validate_task(task)
        self.define(task)

    def enqueue(self, task: Any, args: Any, kwargs: Any) -> Any:
        """Queue a task, as part of the caller's transaction."""
        self.validate_task(task)
        given = {"args": args, "kwargs": kwargs}
        for name, value in given.items():
            payload_limits.check_depth(name, value)
        parameters = compat.json.normalize_json(given)
        payload_limits.check_payload(parameters)
        options = {"priority": task.priority, "queue": task.queue_name, "run_after": task.run_after}
        job = self.define(task).using(**options).enqueue(**parameters)
        result = self._result([job], task)
        compat.signals.task_enqueued.send(type(self), task_result=result)
        return result

    def get_result(self, result_id: str) -> Any:
        """Return a task's current result, or raise `TaskResultDoesNotExist`."""
        from batchmeta.models import Job
        from batchmeta.queue import lineages

        with suppress(exceptions.NotFound):
            job = lineages.find(result_id)
            if set(job.payload) == {"args", "kwargs"}:
                return self._result(list(Job.objects.attempts(job.root_job_id)))
        raise compat.exceptions.TaskResultDoesNotExist(result_id)

    def define(self, task: Any) -> DecoratedJob[...]:
        """Return the task's definition, registering it at first sight."""
        name = truncate_name(task.module_path, 100, hash_len=8)
        known = registry.definitions.get(name)
        wrapped = known and getattr(known.function, "__wrapped__", None)
        if isinstance(known, DecoratedJob) and wrapped is task.func:
            return known

        call = self._caller(task, name)
        retry = Retry(
            attempts=self.options.get("ATTEMPTS", 1), backoff=self.options.get("BACKOFF", 1)
        )
        definition: DecoratedJob[...] = DecoratedJob(
            function=call,
            name=name,
            signature=Signature(_arguments),
            takes_context=True,
            retry=retry,
            timeout=self.options.get("TIMEOUT"),
        )
        registry.register(definition)
        signals.lineage_failed.connect(self._failed, name, weak=False, dispatch_uid=__name__)
        return definition

    def _caller(self, task: Any, name: str) -> Callable[..., Any]:
        """Return the job's function, which is `async` if the task's is."""

        def call(context: JobContext, args: list[Any], kwargs: dict[str, Any]) -> Any:
            leading = self._start(task, context)
            return self._succeeded(task, name, context, task.call(*leading, *args, **kwargs))

        async def acall(context: JobContext, args: list[Any], kwargs: dict[str, Any]) -> Any:
            if self._needs_result(task):
                leading = await sync_to_async(self._start)(task, context)
            else:
                leading = self._start(task, context)
            return self._succeeded(task, name, context, await task.acall(*leading, *args, **kwargs))

        chosen: Any = acall if iscoroutinefunction(task.func) else call
        chosen.task = task
        return functools.update_wrapper(chosen, task.func)

    def _needs_result(self, task: Any) -> bool:
        return bool(task.takes_context) or announcing.site_listens(compat.signals.task_started)

    def _start(self, task: Any, context: JobContext) -> list[Any]:
        """Announce a task, and return the arguments that come before its own."""
        if not self._needs_result(task):
            announcing.log(task, context.root_job_id, "RUNNING")
            return []
        result = self.get_result(str(context.job_id))
        compat.signals.task_started.send(type(self), task_result=result)
        return [compat.base.TaskContext(task_result=result)] if task.takes_context else []

    def _succeeded(self, task: Any, name: str, context: JobContext, returned: Any) -> Any:
        """Announce a task's success, or arrange for that. Return its result as JSON."""
        value = None if returned is None else compat.json.normalize_json(returned)
        if announcing.site_listens(compat.signals.task_finished):
            signals.lineage_finished.connect(self._ended, name, weak=False, dispatch_uid=__name__)
        else:
            announcing.log(task, context.root_job_id, "SUCCESSFUL")
        return value

    def _ended(self, job: "Job", error: BaseException | None, **kwargs: Any) -> None:
        if error is None and announcing.site_listens(compat.signals.task_finished):
            result = self.get_result(str(job.job_id))
            compat.signals.task_finished.send(type(self), task_result=result)

    def _failed(self, job: "Job", error: BaseException, **kwargs: Any) -> None:
        result = self.get_result(str(job.job_id))
        try:
            raise error
        except BaseException:
            # Django's log receiver takes the traceback from the exception being handled.
            compat.signals.task_finished.send(type(self), task_result=result)

    def _result(self, attempts: list["Job"], task: Any = None) -> Any:
        from batchmeta.tasks.results import to_result

        return to_result(attempts, self.alias, task)
