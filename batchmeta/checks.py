"""System checks for settings that would break a promise. Only `check_server` connects."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connections
from django.utils.module_loading import import_string

from batchmeta import conf
from batchmeta.databases import DIALECTS, dialect
from batchmeta.databases.transactions import Transactions, configured
from batchmeta.definitions import middleware, registry, webhooks
from batchmeta.exceptions import InvalidParameters, Refusal
from batchmeta.imports import old_files
from batchmeta.queue import hooks

SHORT_LEASE_SECONDS = 5
TENANTS_MIDDLEWARE = "batchmeta.contrib.tenants.Middleware"


@checks.register("batchmeta")
def check_definitions(**kwargs: Any) -> list[checks.CheckMessage]:
    """Report jobs that share a name, and schedules whose parameters do not fit."""
    return list(_definitions())


@checks.register("batchmeta")
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    """Report a repository, a middleware or a database that batchmeta cannot rely on."""
    return list(_settings())


@checks.register("batchmeta")
def check_hooks(**kwargs: Any) -> list[checks.CheckMessage]:
    """Report an `on_finish`, an ON_FAILURE or a webhook that would tell nobody."""
    return [*_hooks(), *_endpoints()]


@checks.register("batchmeta")
def check_tenants(**kwargs: Any) -> list[checks.CheckMessage]:
    """Report a site with django-tenants whose tenants would share jobs, or lose them."""
    engines = (database.get("ENGINE", "") for database in settings.DATABASES.values())
    is_used = apps.is_installed("django_tenants") or any("django_tenants" in e for e in engines)
    return list(_tenants()) if is_used else []


@checks.register("batchmeta", checks.Tags.database)
def check_server(databases: Any = None, **kwargs: Any) -> list[checks.CheckMessage]:
    """Report what the database server lacks."""
    alias = conf.get().DATABASE
    if not conf.has_queue() or alias not in (databases or ()):
        return []
    try:
        problems = list(dialect(alias).shortcomings(conf.get().HISTORY_TIME_ZONE))
    except OperationalError:
        return []
    return [checks.Error(problem, id="batchmeta.E007") for problem in problems]


@checks.register("batchmeta", checks.Tags.database)
def check_old_files(databases: Any = None, **kwargs: Any) -> list[checks.CheckMessage]:
    """Report files that an earlier release left in MEDIA_ROOT. `migrate` runs this check."""
    if not (databases and old_files.are_on_disk()):
        return []
    return [
        checks.Warning(
            "An earlier release left uploads or exports in MEDIA_ROOT, where they may be public.",
            hint="Once the tables are migrated, run `manage.py batch move-files`.",
            id="batchmeta.W005",
        )
    ]


@checks.register("batchmeta", deploy=True)
def check_deployment(**kwargs: Any) -> list[checks.CheckMessage]:
    """Report settings that are risky in production."""
    return list(_deployment())


def _definitions() -> Iterator[checks.CheckMessage]:
    for first, second in registry.clashes:
        yield checks.Error(
            f"{first.origin} and {second.origin} are both named {first.name!r}.",
            hint="Give one of them another name=.",
            id="batchmeta.E001",
        )
    for definition in registry.definitions.values():
        for cron in definition.schedules:
            try:
                definition.request(cron.params)
            except Refusal as error:
                yield checks.Error(
                    f"The schedule {cron.expression!r} of {definition.name} cannot run: {error}.",
                    hint="Correct Cron(params=).",
                    id="batchmeta.E002",
                )


def _settings() -> Iterator[checks.CheckMessage]:
    options = conf.get()
    alias = options.DATABASE
    try:
        import_string(options.REPOSITORY)(Transactions([]))
    except (ImportError, ImproperlyConfigured) as error:
        yield checks.Error(f"REPOSITORY cannot be used: {error}", id="batchmeta.E003")
    for path in options.MIDDLEWARE:
        try:
            middleware.load(path)
        except ImproperlyConfigured as error:
            yield checks.Error(str(error), id="batchmeta.E008")
    for setting, names in (
        ("DATABASE", [alias]),
        ("BUSINESS_DATABASES", options.BUSINESS_DATABASES),
    ):
        if unknown := [name for name in names if name not in connections]:
            message = f"{setting} names {unknown[0]!r}, which DATABASES lacks."
            yield checks.Error(message, id="batchmeta.E004")
            return
    if not conf.has_queue():
        return

    connection = connections[alias]
    if connection.vendor not in DIALECTS:
        yield checks.Error(
            f"batchmeta cannot keep its tables in {connection.display_name}.",
            hint="Point DATABASE at a supported database.",
            id="batchmeta.E005",
        )
    if not connection.settings_dict["AUTOCOMMIT"]:
        yield checks.Error(
            f"Database {alias!r} has AUTOCOMMIT off, so no claim or lease would be committed.",
            id="batchmeta.E006",
        )
    for other in configured(name for name in options.BUSINESS_DATABASES if name != alias):
        yield checks.Warning(
            f"batchmeta's tables are in {alias!r}, apart from the data in {other!r}. Writes there "
            "commit first, so a crash can repeat a chunk but never lose one, and enqueueing is "
            f"not part of a transaction on {other!r}.",
            hint="Make those writes repeatable, or keep both in one database.",
            id="batchmeta.W001",
        )
    level = connection.settings_dict["OPTIONS"].get("isolation_level")
    if level is not None and "COMMITTED" not in str(getattr(level, "name", level)).upper():
        yield checks.Warning(
            f"Database {alias!r} runs above READ COMMITTED. There a simultaneous repeat of a key "
            "raises, and an atomic job conflicts with the renewal of its own lease.",
            hint="Raise the level only for the transactions that need it.",
            id="batchmeta.W002",
        )


def _hooks() -> Iterator[checks.CheckMessage]:
    for definition in registry.definitions.values():
        try:
            hooks.hooks_for(definition.options, uuid4())
        except Refusal as error:
            message = f"{definition.name} cannot be enqueued: {error}."
            yield checks.Error(message, id="batchmeta.E013")
    if (alert := conf.get().ON_FAILURE) and not conf.has_sql_history():
        message = "ON_FAILURE needs the queue, and so history in the SQL database."
        yield checks.Error(message, id="batchmeta.E013")
    elif alert:
        try:
            hooks.hook_for(alert, uuid4())
        except InvalidParameters as error:
            message = f"ON_FAILURE cannot be used: {'; '.join(error.errors.values())}."
            yield checks.Error(message, id="batchmeta.E013")


def _endpoints() -> Iterator[checks.CheckMessage]:
    for name, endpoint in conf.get().WEBHOOKS.items():
        for read in (webhooks.url_of, webhooks.signing_key):
            try:
                read(endpoint)
            except ImproperlyConfigured as error:
                yield checks.Error(f"WEBHOOKS[{name!r}]: {error}", id="batchmeta.E014")


def _tenants() -> Iterator[checks.CheckMessage]:
    from django_tenants.utils import get_public_schema_name, get_tenant_types

    loaded = []
    for path in conf.get().MIDDLEWARE:
        with suppress(ImproperlyConfigured):  # That is E008.
            loaded.append(middleware.load(path))
    if not any(isinstance(each, import_string(TENANTS_MIDDLEWARE)) for each in loaded):
        yield checks.Error(
            "django-tenants is installed, but jobs would run in the public schema, and tenants "
            "would see each other's jobs and files.",
            hint=f"Add {TENANTS_MIDDLEWARE!r} to BATCHMETA['MIDDLEWARE'].",
            id="batchmeta.E011",
        )
    types = (kind for name, kind in get_tenant_types().items() if name != get_public_schema_name())
    of_tenants = chain(getattr(settings, "TENANT_APPS", ()), *(kind["APPS"] for kind in types))
    if any(app.partition(".")[0] == "batchmeta" for app in of_tenants):
        yield checks.Error(
            "batchmeta's tables would be in each tenant's schema, where no worker looks for jobs.",
            hint="List batchmeta in SHARED_APPS, and not among the tenants' apps.",
            id="batchmeta.E012",
        )


def _deployment() -> Iterator[checks.CheckMessage]:
    options = conf.get()
    if options.LEASE_SECONDS < SHORT_LEASE_SECONDS:
        yield checks.Warning(
            f"With LEASE_SECONDS under {SHORT_LEASE_SECONDS}, a brief stall costs a healthy "
            "worker its jobs.",
            id="batchmeta.W003",
        )
    if options.ON_FAILURE == hooks.MAIL_ADMINS and not settings.ADMINS:
        yield checks.Warning(
            "ON_FAILURE mails ADMINS, which is empty, so nobody is told of a failure.",
            id="batchmeta.W006",
        )
    for name, endpoint in options.WEBHOOKS.items():
        if not endpoint.URL.lower().startswith("https:"):
            yield checks.Warning(
                f"WEBHOOKS[{name!r}] does not use https, so others may read why a job failed.",
                id="batchmeta.W007",
            )
    database = settings.DATABASES.get(options.DATABASE, {})
    if "sqlite" in database.get("ENGINE", ""):
        sqlite = str(database.get("OPTIONS", {})).upper()
        if "IMMEDIATE" not in sqlite or "WAL" not in sqlite:
            yield checks.Warning(
                "Beside a worker, the site's own SQLite transactions may find the database locked.",
                hint="Set OPTIONS to {'transaction_mode': 'IMMEDIATE', "
                "'init_command': 'PRAGMA journal_mode=WAL', 'timeout': 20}.",
                id="batchmeta.W004",
            )
