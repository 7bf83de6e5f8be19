"""How a job is queued: the options of `.using()`."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Protocol, Self, TypedDict

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, Field, InstanceOf, ValidationError, ValidationInfo, field_validator

from batchmeta.definitions import labels
from batchmeta.definitions.debounce import Debounce
from batchmeta.definitions.rate import Rate
from batchmeta.exceptions import InvalidParameters
from batchmeta.utils.text import field_errors

NO_NUL = r"^[^\x00]*$"
KEYS = ("idempotency_key", "concurrency_key", "fair_key")
MAX_CONCURRENCY = 10_000
MAX_DELAY = timedelta(days=365 * 1000)

Key = Annotated[str, Field(min_length=1, max_length=255, pattern=NO_NUL)]
QueueName = Annotated[str, Field(pattern=r"^[\w.:-]+$", max_length=100)]


class Hook(Protocol):
    """What `on_finish` takes beside a name: a function under `@job` or `@batch_job`."""

    def check_as_hook(self) -> None: ...


class OptionArguments(TypedDict, total=False):
    """The keyword arguments of `.using()`, which the decorators take as defaults."""

    priority: int
    run_after: datetime | timedelta | float | None
    queue: str
    idempotency_key: str | None
    concurrency_key: str | None
    if_active: Literal["wait", "reject"]
    labels: Mapping[str, str]
    concurrency: int | None
    rate: Rate | None
    fair_key: str | None
    preview: bool
    debounce: Debounce | None
    on_finish: Hook | str | None
    webhook: str | None


class Options(BaseModel, frozen=True, extra="forbid"):
    """Validated options for queueing a job."""

    priority: int = Field(default=0, ge=-(2**31), lt=2**31)
    # A number is a delay in seconds, not a Unix time.
    run_after: timedelta | datetime | None = Field(default=None, union_mode="left_to_right")
    queue: QueueName = "default"
    idempotency_key: Key | None = None
    concurrency_key: Key | None = None
    if_active: Literal["wait", "reject"] = "wait"
    labels: dict[str, str] = Field(default_factory=dict)
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY, strict=True)
    rate: InstanceOf[Rate] | None = None
    fair_key: Key | None = None
    preview: bool = Field(default=False, strict=True)
    debounce: InstanceOf[Debounce] | None = None
    on_finish: Any = None
    webhook: Key | None = None

    @field_validator("debounce")
    @classmethod
    def _can_merge(cls, value: Debounce | None, info: ValidationInfo) -> Debounce | None:
        if value and info.data.get("run_after") is not None:
            raise ValueError("It decides when the job is due, so there can be no run_after")
        if value and info.data.get("if_active") == "reject":
            raise ValueError('It accepts every enqueue, so there can be no if_active="reject"')
        if value and (info.data.get("concurrency") or 1) > 1:
            raise ValueError("One run must end before the next begins, so concurrency must be 1")
        return value

    @field_validator("on_finish")
    @classmethod
    def _is_hook(cls, value: Any) -> Any:
        if hasattr(value, "check_as_hook"):
            value.check_as_hook()
        elif not (value is None or (value and isinstance(value, str))):
            raise ValueError("It must be a function under @job, or the name of one")
        return value

    @field_validator("concurrency")
    @classmethod
    def _can_wait(cls, value: int | None, info: ValidationInfo) -> int | None:
        if value and value > 1 and info.data.get("if_active") == "reject":
            raise ValueError('if_active="reject" allows one job for each key, and not more')
        return value

    @field_validator("run_after")
    @classmethod
    def _storable(cls, value: timedelta | datetime | None) -> timedelta | datetime | None:
        if isinstance(value, timedelta) and abs(value) > MAX_DELAY:
            raise ValueError("The delay is too long")
        if isinstance(value, datetime):
            if not 1900 <= value.year <= 9000:
                raise ValueError("The year is out of range")
            if settings.USE_TZ and timezone.is_naive(value):
                raise ValueError("A datetime needs a time zone")
            if not settings.USE_TZ and timezone.is_aware(value):
                return timezone.make_naive(value, timezone.get_default_timezone())
        return value

    def merge(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with some options changed, or raise `InvalidParameters`.

        Labels are added to those that there are.
        """
        if "labels" in changes:
            merged = labels.validate(self.labels | labels.validate(changes["labels"]))
            changes = {**changes, "labels": merged}
        try:
            return self.model_validate({**vars(self), **changes}) if changes else self
        except ValidationError as error:
            raise InvalidParameters(field_errors(error)) from None
