"""A job's definition: its function, name, parameters and options."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from string import Formatter
from typing import Any, Self, Unpack
from uuid import UUID

from django.db.backends.utils import truncate_name

from batchmeta import conf
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.options import OptionArguments, Options
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.rate import Rate
from batchmeta.definitions.signature import Arguments, Signature
from batchmeta.exceptions import InvalidParameters

PREVIEW = "preview:"
LIMITS = ("concurrency_key", "concurrency", "if_active", "rate", "fair_key")


def former_names(was: str | Iterable[str]) -> tuple[str, ...]:
    """Return a decorator's `was=`, which is one name or several, as a tuple."""
    return (was,) if isinstance(was, str) else tuple(was)


@dataclass(frozen=True)
class Request:
    """Validated arguments and options, ready to enqueue."""

    definition: "Definition"
    arguments: Arguments
    options: Options
    scheduled_for: datetime | None = None
    schedule: str = ""
    """For a tick: distinguishes its instance from those of the job's other schedules."""
    user: str | None = None
    """The primary key of the user who launches the job."""
    is_labelled: bool = False
    """Whether middleware has added its labels already, when the job's schedule was saved."""
    follows: list[int] | None = None
    """As `Job.follows`."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Definition:
    """A function that workers can run by its name. Invalid options raise when it is defined."""

    function: Callable[..., Any]
    name: str
    was: tuple[str, ...] = ()
    """Its former names, under which stored jobs still run."""
    signature: Signature
    options: Options = field(default_factory=Options)
    key_templates: Mapping[str, str] = field(default_factory=dict)
    retry: Retry | None = None
    timeout: float | None = None
    lease: float | None = None
    schedules: tuple[Cron, ...] = ()

    def __post_init__(self) -> None:
        for name in (self.name, *self.was):
            if not 0 < len(name) <= 100 or not name.isprintable():
                raise ValueError(f"A job's name has 1 to 100 printable characters: {name!r}.")
            if "*" in name:
                raise ValueError(f"A job's name cannot hold *, which is a wildcard: {name!r}.")
        if self.name in self.was:
            raise ValueError(f"was= takes a former name, and {self.name!r} is the present one.")
        if not (self.retry is None or isinstance(self.retry, Retry)):
            raise TypeError(f"The retry of {self.name} must be a Retry(...), not {self.retry!r}.")
        if inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function):
            raise TypeError(f"{self.name} cannot be a generator: nothing would run its body.")
        for limit in (self.timeout, self.lease):
            if limit is not None and not limit > 0:
                raise ValueError(f"The timeout and lease of {self.name} must be positive.")
        usable = {p.name for p in self.signature.parameters.values() if not p.is_secret}
        if self.options.debounce and "idempotency_key" in self.key_templates:
            raise ValueError(f"{self.name} has an idempotency key, so it is never debounced.")
        for option, template in self._templates.items():
            for _, placeholder, _, _ in Formatter().parse(template):
                if (
                    placeholder is not None
                    and placeholder.split(".")[0].split("[")[0] not in usable
                ):
                    raise ValueError(
                        f"The {option} of {self.name} uses {{{placeholder}}}, "
                        "which is no parameter, or is a secret one."
                    )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the bare function, with no queue and no validation."""
        return self.function(*args, **kwargs)

    @property
    def description(self) -> str:
        """The function's docstring."""
        return inspect.getdoc(self.function) or ""

    @property
    def origin(self) -> str:
        """The function's dotted path."""
        return f"{self.function.__module__}.{self.function.__qualname__}"

    @property
    def lease_seconds(self) -> float:
        """The length of the job's lease: its own, or else LEASE_SECONDS."""
        return self.lease or conf.get().LEASE_SECONDS

    @property
    def _templates(self) -> Mapping[str, str]:
        # A debounce's key is always one: taken as it is, it would merge jobs that differ.
        debounce = self.options.debounce
        return {**self.key_templates, "debounce": debounce.key} if debounce else self.key_templates

    def check_as_hook(self, *given: str) -> None:
        """Raise `ValueError` unless an end can queue this job, with `job_id` and those `given`."""
        options, parameters = self.options, self.signature.parameters
        keyed = options.idempotency_key or "idempotency_key" in self.key_templates
        if "job_id" not in parameters or not {UUID, str, Any} & {*parameters["job_id"].types}:
            problem = "must take the parameter `job_id: UUID`"
        elif more := [
            n for n, p in parameters.items() if p.required and n not in ("job_id", *given)
        ]:
            problem = f"is given only `job_id`, so `{more[0]}` needs a default"
        elif keyed or options.debounce or options.if_active == "reject":
            problem = 'runs for each end, so it can have no idempotency key, debounce or "reject"'
        elif options.preview or isinstance(options.run_after, datetime):
            problem = "cannot be a preview, or have a fixed time"
        else:
            return
        raise ValueError(f"{self.name} {problem}")

    def using(self, **options: Unpack[OptionArguments]) -> Self:
        """Return a copy with other options, as in `job.using(priority=5).enqueue(...)`.

        A key that is given here is used as it is, and not as a template. Labels are added to
        those that the definition has.
        """
        templates = {key: text for key, text in self.key_templates.items() if key not in options}
        return replace(self, options=self.options.merge(options), key_templates=templates)

    def named(self, name: str) -> Self:
        """Return a copy for the jobs that are stored under one of its names."""
        return replace(self, name=name, was=())

    def request(self, parameters: Mapping[str, Any]) -> Request:
        """Validate parameters and fill in the key templates, or raise `InvalidParameters`."""
        if self.options.preview:
            raise InvalidParameters({"preview": "Only a batch job has a preview"})
        arguments = self.signature.bind(parameters)
        keys: dict[str, Any] = {}
        for key, text in self._templates.items():
            try:
                keys[key] = text.format_map(arguments.values)
            except (LookupError, AttributeError, TypeError, ValueError, OverflowError):
                raise InvalidParameters({key: f"The parameters do not fit {text!r}"}) from None
        if debounce := self.options.debounce:
            try:
                keys["debounce"] = replace(debounce, key=keys["debounce"])
            except ValueError as error:
                raise InvalidParameters({"debounce": str(error)}) from None
        if self.options.concurrency and not self.options.concurrency_key:
            keys.setdefault("concurrency_key", self.name)
        if (rate := self.options.rate) and ("rate" in keys or not rate.key):
            try:
                keys["rate"] = replace(rate, key=keys.get("rate", self.name))
            except ValueError as error:
                raise InvalidParameters({"rate": str(error)}) from None
        return Request(self, arguments, self.options.merge(keys))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JobDefinition(Definition):
    """A plain job: one call of its function."""

    takes_context: bool = False
    atomic: bool = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BatchDefinition(Definition):
    """A batch job: its function takes a `Run`, and its steps are kept in history."""

    identifying: frozenset[str]
    repeatable: bool
    restartable: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if inspect.iscoroutinefunction(self.function):
            raise TypeError(f"{self.name} cannot be `async def`: its steps hold transactions.")
        if self.options.debounce and not self.repeatable:
            raise ValueError(
                f"{self.name} completes only once with the same parameters, so an enqueue while it "
                "runs could not cause another run. To debounce it, give it repeatable=True."
            )
        for parameter in self.signature.parameters.values():
            if not parameter.is_scalar or len(parameter.name) > 100:
                raise TypeError(
                    f"Parameter {parameter.name!r} of {self.name} must be annotated as a scalar: "
                    "str, int, float, bool, Decimal, date, time, datetime, UUID, File, Table, an "
                    "enum or a literal, or a Secret of one."
                )

    def request(self, parameters: Mapping[str, Any]) -> Request:
        if self.options.preview:
            return self.for_previews().request(parameters)
        return super().request(parameters)

    def for_previews(self) -> "PreviewDefinition":
        """Return the definition that previews this job. It holds none of the job's keys."""
        kept = {"queue", "priority", "run_after", "labels", "fair_key", "idempotency_key"}
        kept.add("webhook")
        name, *was = (
            truncate_name(f"{PREVIEW}{n}", 100, hash_len=8) for n in (self.name, *self.was)
        )
        return PreviewDefinition(
            function=self.function,
            name=name,
            was=tuple(was),
            signature=self.signature,
            options=Options(**{name: getattr(self.options, name) for name in kept}),
            key_templates={k: text for k, text in self.key_templates.items() if k == "fair_key"},
            timeout=self.timeout,
            lease=self.lease,
            of=self,
        )

    def as_previewed(self, confirm_options: Mapping[str, Any]) -> Self:
        """Return a copy with the limits that `PreviewDefinition.confirm_options` gave."""
        options: Any = dict(confirm_options)
        if options.get("rate"):
            options["rate"] = Rate(**options["rate"])
        # The job's own hook may have options that its name does not give.
        if options.get("on_finish") == _name_of(self.options.on_finish):
            options.pop("on_finish", None)
        return self.using(**options)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PreviewDefinition(Definition):
    """Runs a batch job's function and keeps nothing.

    It has a name of its own, so that no worker can mistake a preview for the job itself.
    """

    of: BatchDefinition

    def confirm_options(self) -> dict[str, Any]:
        """Return the job's own limits and hooks as JSON, except those that a template gives."""
        options, templates = self.of.options, self.of.key_templates
        limits = {name: getattr(options, name) for name in LIMITS if name not in templates}
        limits |= {"on_finish": _name_of(options.on_finish), "webhook": options.webhook}
        return {name: asdict(v) if isinstance(v, Rate) else v for name, v in limits.items()}


def _name_of(hook: Definition | str | None) -> str | None:
    return hook.name if isinstance(hook, Definition) else hook
