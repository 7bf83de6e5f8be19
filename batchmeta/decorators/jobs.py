"""`@job` and `@batch_job`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Concatenate, Literal, Unpack, overload

from batchmeta.decorators.decorated import DecoratedBatchJob, DecoratedJob, P
from batchmeta.decorators.signatures import (
    BatchJobDecorator,
    ContextJobDecorator,
    Converts,
    ConvertsAfterFirst,
    JobDecorator,
)
from batchmeta.definitions import registry
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.definition import former_names
from batchmeta.definitions.options import KEYS, OptionArguments, Options
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.signature import Signature

Function = Callable[..., Any]


class SharedArguments(OptionArguments, total=False):
    """The keyword arguments that `@job` and `@batch_job` share."""

    name: str
    was: str | Sequence[str]
    retry: Retry | None
    timeout: float | None
    lease: float | None
    schedule: Cron | Sequence[Cron] | None


@overload
def job(function: Converts, /) -> DecoratedJob[...]: ...
@overload
def job(function: Callable[P, Any], /) -> DecoratedJob[P]: ...
@overload
def job(
    *, takes_context: Literal[False] = ..., atomic: bool = ..., **common: Unpack[SharedArguments]
) -> JobDecorator: ...
@overload
def job(
    *, takes_context: Literal[True], atomic: bool = ..., **common: Unpack[SharedArguments]
) -> ContextJobDecorator: ...
@overload
def job(
    *, takes_context: bool, atomic: bool = ..., **common: Unpack[SharedArguments]
) -> Callable[[Function], DecoratedJob[...]]: ...
def job(
    function: Function | None = None,
    /,
    *,
    takes_context: bool = False,
    atomic: bool = False,
    **common: Unpack[SharedArguments],
) -> Callable[..., Any]:
    """Define a plain job: `function.enqueue(**parameters)` has a worker call the function.

    The function's annotations validate the parameters. It may be `async def`.

    - `name`: the name that is stored with each job. By default, the function's.
    - `was`: a former name, or several. Jobs that are stored under one still run.
    - `retry`, `timeout`: a `Retry` policy, and the seconds that one attempt may take.
    - `lease`: the seconds for which the job waits if its worker dies.
    - `schedule`: a `Cron`, or several.
    - `takes_context`: pass a `JobContext` as the first argument.
    - `atomic`: commit the function's writes together with the job's completion.
    - `rate`: a `Rate`, which limits how often the job starts over all workers.
    - `concurrency`: how many jobs with its `concurrency_key`, or else its name, run at once.
    - `fair_key`: at equal priority, jobs with different fair keys take turns.
    - `debounce`: a `Debounce`, which makes one run of a burst of enqueues.
    - `on_finish`: a job that takes `job_id`, to be queued when this one ends, however it ends.
    - `webhook`: the name of an endpoint in WEBHOOKS, to be told of that end.

    The options of `.using()` are accepted as defaults. Here a key may be a template over the
    parameters, as in `concurrency_key="customer:{customer_id}"`.
    """

    def define(function: Function) -> DecoratedJob[...]:
        definition = define_job(function, takes_context, atomic, **common)
        registry.register(definition)
        return definition

    return define(function) if function else define


def define_job(
    function: Function,
    takes_context: bool = False,
    atomic: bool = False,
    **common: Unpack[SharedArguments],
) -> DecoratedJob[...]:
    """Do what `@job` does, short of registering the job."""
    return DecoratedJob(
        signature=Signature(function, leading=int(takes_context)),
        takes_context=takes_context,
        atomic=atomic,
        **_fields(function, **common),
    )


@overload
def batch_job(function: ConvertsAfterFirst, /) -> DecoratedBatchJob[...]: ...
@overload
def batch_job(function: Callable[Concatenate[Any, P], Any], /) -> DecoratedBatchJob[P]: ...
@overload
def batch_job(
    *,
    non_identifying: Collection[str] = ...,
    repeatable: bool | None = ...,
    restartable: bool = ...,
    **common: Unpack[SharedArguments],
) -> BatchJobDecorator: ...
def batch_job(
    function: Function | None = None,
    /,
    *,
    non_identifying: Collection[str] = (),
    repeatable: bool | None = None,
    restartable: bool = True,
    **common: Unpack[SharedArguments],
) -> Callable[..., Any]:
    """Define a batch job: a function that takes a `Run`, and runs restartable steps on it.

    The parameters identify an instance, which completes once. Launching a failed instance again
    resumes it from its last committed chunk.

    - `non_identifying`: parameters that may change without making a new instance.
    - `repeatable`: whether the same parameters may run again after completing. By default, only
      if no parameter identifies.
    - `restartable`: False refuses to resume a failed or stopped instance.

    It also takes the options of `@job`, except `takes_context` and `atomic`.
    """

    def define(function: Function) -> DecoratedBatchJob[...]:
        definition = define_batch_job(function, non_identifying, repeatable, restartable, **common)
        registry.register(definition)
        return definition

    return define(function) if function else define


def define_batch_job(
    function: Function,
    non_identifying: Collection[str] = (),
    repeatable: bool | None = None,
    restartable: bool = True,
    **common: Unpack[SharedArguments],
) -> DecoratedBatchJob[...]:
    """Do what `@batch_job` does, short of registering the job."""
    signature = Signature(function, leading=1)
    if unknown := set(non_identifying) - set(signature.parameters):
        raise ValueError(f"{function.__name__}() has no parameter {min(unknown)!r}.")
    # A secret never identifies: a rotated one must resume the same instance.
    public = {p.name for p in signature.parameters.values() if not p.is_secret}
    identifying = frozenset(public.difference(non_identifying))
    return DecoratedBatchJob(
        signature=signature,
        identifying=identifying,
        repeatable=not identifying if repeatable is None else repeatable,
        restartable=restartable,
        **_fields(function, **common),
    )


def _fields(
    function: Function,
    *,
    name: str | None = None,
    was: str | Sequence[str] = (),
    retry: Retry | None = None,
    timeout: float | None = None,
    lease: float | None = None,
    schedule: Cron | Sequence[Cron] | None = None,
    **options: Any,
) -> dict[str, Any]:
    templates = {key: options.pop(key) for key in KEYS if options.get(key)}
    if rate_key := getattr(options.get("rate"), "key", None):
        templates["rate"] = rate_key
    return {
        "function": function,
        "name": function.__name__ if name is None else name,
        "was": former_names(was),
        "options": Options().merge(options),
        "key_templates": templates,
        "retry": retry,
        "timeout": timeout,
        "lease": lease,
        "schedules": _crons(schedule),
    }


def _crons(schedule: object) -> tuple[Cron, ...]:
    crons: tuple[Any, ...] = (schedule,) if schedule else ()
    if isinstance(schedule, Iterable) and not isinstance(schedule, str):
        crons = tuple(schedule)
    if not all(isinstance(cron, Cron) for cron in crons):
        raise TypeError(f'schedule= takes a Cron, such as Cron("0 3 * * *"), not {schedule!r}.')
    return crons
