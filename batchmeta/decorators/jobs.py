"""`@job` and `@batch_job`."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Unpack, overload

from batchmeta.decorators.decorated import DecoratedBatchJob, DecoratedJob
from batchmeta.definitions import registry
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.options import KEYS, OptionArguments, Options
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.signature import Signature

Function = Callable[..., Any]


class Common(OptionArguments, total=False):
    name: str
    retry: Retry | None
    timeout: float | None
    lease: float | None
    schedule: Cron | Sequence[Cron] | None


@overload
def job(function: Function, /) -> DecoratedJob: ...
@overload
def job(
    *, takes_context: bool = ..., atomic: bool = ..., **common: Unpack[Common]
) -> Callable[[Function], DecoratedJob]: ...
def job(
    function: Function | None = None,
    /,
    *,
    takes_context: bool = False,
    atomic: bool = False,
    **common: Unpack[Common],
) -> DecoratedJob | Callable[[Function], DecoratedJob]:
    """Define a plain job: one call of a function, by a worker."""

    def define(function: Function) -> DecoratedJob:
        definition = DecoratedJob(
            signature=Signature(function, leading=int(takes_context)),
            takes_context=takes_context,
            atomic=atomic,
            **_fields(function, **common),
        )
        registry.register(definition)
        return definition

    return define(function) if function else define


@overload
def batch_job(function: Function, /) -> DecoratedBatchJob: ...
@overload
def batch_job(
    *,
    non_identifying: Collection[str] = ...,
    repeatable: bool | None = ...,
    restartable: bool = ...,
    **common: Unpack[Common],
) -> Callable[[Function], DecoratedBatchJob]: ...
def batch_job(
    function: Function | None = None,
    /,
    *,
    non_identifying: Collection[str] = (),
    repeatable: bool | None = None,
    restartable: bool = True,
    **common: Unpack[Common],
) -> DecoratedBatchJob | Callable[[Function], DecoratedBatchJob]:
    """Define a batch job: a function that takes a `Run` and runs restartable steps on it."""

    def define(function: Function) -> DecoratedBatchJob:
        signature = Signature(function, leading=1)
        if unknown := set(non_identifying) - set(signature.parameters):
            raise ValueError(f"{function.__name__}() has no parameter {min(unknown)!r}.")
        # A secret never identifies: a rotated one must resume the same instance.
        public = {p.name for p in signature.parameters.values() if not p.is_secret}
        identifying = frozenset(public.difference(non_identifying))
        definition = DecoratedBatchJob(
            signature=signature,
            identifying=identifying,
            repeatable=not identifying if repeatable is None else repeatable,
            restartable=restartable,
            **_fields(function, **common),
        )
        registry.register(definition)
        return definition

    return define(function) if function else define


def _fields(
    function: Function,
    *,
    name: str | None = None,
    retry: Retry | None = None,
    timeout: float | None = None,
    lease: float | None = None,
    schedule: Cron | Sequence[Cron] | None = None,
    **options: Any,
) -> dict[str, Any]:
    templates = {key: options.pop(key) for key in KEYS if options.get(key)}
    return {
        "function": function,
        "name": function.__name__ if name is None else name,
        "options": Options().merge(options),
        "key_templates": templates,
        "retry": retry,
        "timeout": timeout,
        "lease": lease,
        "schedules": (schedule,) if isinstance(schedule, Cron) else tuple(schedule or ()),
    }
