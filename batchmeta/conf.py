"""The `BATCHMETA` setting, validated, and the names that follow from it."""

from datetime import timedelta
from functools import cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

from django.conf import DEFAULT_STORAGE_ALIAS, settings
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.db.backends.utils import truncate_name
from django.dispatch import receiver
from pydantic import BaseModel, Field, SecretStr, ValidationError

from batchmeta.exceptions import Unsupported
from batchmeta.utils.text import field_errors

IsolationLevel = Literal["SERIALIZABLE", "REPEATABLE READ", "READ COMMITTED"]

ORM_REPOSITORY = "batchmeta.repository.orm.OrmRepository"
DATABASE_STORAGE = "batchmeta-db"
"""The alias of the storage that keeps files in the database. It needs no entry in STORAGES."""


class Endpoint(BaseModel, frozen=True, extra="forbid"):
    """One of WEBHOOKS. `definitions.webhooks` reads it, and a system check reports a mistake."""

    URL: str = Field(repr=False)
    SECRET: SecretStr
    TENANT: str = ""
    """The only tenant whose requests may name it."""


class Settings(BaseModel, frozen=True, extra="forbid"):
    """The keys of `BATCHMETA`, with their defaults."""

    TABLE_PREFIX: str = Field("batch_", pattern=r"^([A-Za-z_][A-Za-z0-9_]*)?$", max_length=40)
    DATABASE: str = "default"
    BUSINESS_DATABASES: tuple[str, ...] = ("default",)
    REPOSITORY: str = ORM_REPOSITORY
    MONGODB_URL: str | None = Field(None, repr=False)
    INITIALIZE_SCHEMA: Literal["embedded", "always", "never"] = "embedded"
    ISOLATION_LEVEL_FOR_CREATE: IsolationLevel = "SERIALIZABLE"
    SPRING_BATCH_VERSION: Literal[5, 6] = 6
    HISTORY_TIME_ZONE: ZoneInfo = ZoneInfo("UTC")
    READ_ONLY: bool = False
    LEASE_SECONDS: float = Field(30, gt=0, le=86_400)
    MAX_RECOVERIES: int = Field(5, ge=0)
    UPLOAD_STORAGE: str = DATABASE_STORAGE
    NOTIFY: bool = True
    MIDDLEWARE: tuple[str, ...] = ()
    RETENTION: timedelta | None = Field(None, gt=timedelta(0))
    ON_FAILURE: str | None = Field(None, min_length=1, max_length=100, pattern=r"^[^\x00]*$")
    WEBHOOKS: dict[str, Endpoint] = {}


@cache
def get() -> Settings:
    """Return the validated settings, or raise `ImproperlyConfigured`."""
    values = dict(getattr(settings, "BATCHMETA", {}))
    if isinstance(level := values.get("ISOLATION_LEVEL_FOR_CREATE"), str):
        # Spring spells it READ_COMMITTED, and Django "read committed".
        values["ISOLATION_LEVEL_FOR_CREATE"] = level.upper().replace("_", " ")
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = (f"BATCHMETA[{key!r}]: {text}" for key, text in field_errors(error).items())
        raise ImproperlyConfigured("; ".join(problems)) from None


@receiver(setting_changed)
def _reload(setting: str, **kwargs: Any) -> None:
    if setting == "BATCHMETA":
        get.cache_clear()


def has_sql_history() -> bool:
    """Whether history is kept in the SQL database."""
    return get().REPOSITORY == ORM_REPOSITORY


def has_queue() -> bool:
    """Whether there is a queue. It needs writable history in the same SQL database."""
    return has_sql_history() and not get().READ_ONLY


def require_writable() -> None:
    """Raise `Unsupported` if READ_ONLY is set."""
    if get().READ_ONLY:
        raise Unsupported("READ_ONLY is set: history can only be read, and there is no queue.")


def require_queue() -> None:
    """Raise `Unsupported` if there is no queue."""
    require_writable()
    if not has_queue():
        raise Unsupported(
            "The queue needs history in the SQL database, and REPOSITORY keeps it elsewhere. "
            "Use .run() or `batch run`."
        )


def site_storage() -> str:
    """Return the site's own storage for jobs' files: UPLOAD_STORAGE, or else its default one."""
    alias = get().UPLOAD_STORAGE
    return DEFAULT_STORAGE_ALIAS if alias == DATABASE_STORAGE else alias


def table(name: str) -> str:
    """Return a table's full name, with TABLE_PREFIX."""
    # Spring's identifiers are unquoted capitals. Only MySQL tells those from lower case.
    prefix, database = get().TABLE_PREFIX, settings.DATABASES.get(get().DATABASE, {})
    if prefix.isupper() and "mysql" in database.get("ENGINE", ""):
        return prefix + name.upper()
    return prefix.lower() + name


def index(name: str) -> str:
    """Name an index within Django's rules: 30 characters, and a letter first."""
    full = table(name)
    return truncate_name(full if full[0].isalpha() else f"b{full}", 30, hash_len=8)


def instance_sequence() -> str:
    """Return the name of the sequence of instance ids."""
    return table("job_seq" if get().SPRING_BATCH_VERSION == 5 else "job_instance_seq")


def execution_sequence() -> str:
    """Return the name of the sequence of execution ids."""
    return table("job_execution_seq")


def step_sequence() -> str:
    """Return the name of the sequence of step ids."""
    return table("step_execution_seq")
