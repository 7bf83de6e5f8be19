"""Words a database's refusal of a row for whoever has to correct that row."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.db import DataError, IntegrityError, models
from django.utils.translation import gettext as _

from batchmeta.databases import dialect_of
from batchmeta.results.credentials import is_credential
from batchmeta.utils.text import MASK
from batchmeta.writers.model.lookups import describe
from batchmeta.writers.model.target import Field, Target

# By PostgreSQL's SQLSTATE, MySQL's and MariaDB's number, and SQLite's name.
NOT_NULL = ("23502", 1048, 1364, "SQLITE_CONSTRAINT_NOTNULL")
FOREIGN_KEY = ("23503", 1451, 1452, "SQLITE_CONSTRAINT_FOREIGNKEY")
CHECK = ("23514", "44000", 3819, 4025, "SQLITE_CONSTRAINT_CHECK")
TOO_LONG = ("22001", "54000", 1406, "SQLITE_TOOBIG")
OUT_OF_RANGE = ("22003", "22008", 1264, 1690, "OverflowError")


def taken(target: Target, key: str) -> str:
    """Say that another row has a key, which `describe` has spelled."""
    message = _("There is already a %(model)s with %(key)s.")
    return message % {"model": target.meta.verbose_name, "key": key}


def reword(target: Target, error: Exception, values: Mapping[str, Any]) -> None:
    """Replace a database's message, given the row's values by attribute name.

    The error keeps its class, which `Skip` goes by, and the driver's own error as its cause.
    """
    if not isinstance(error, IntegrityError | DataError):
        return
    # On MySQL, Django raises some of them in place of the driver's, without naming a cause.
    if not error.__cause__ and getattr(error.__context__, "args", None) == error.args:
        error.__cause__ = error.__context__
    if error.__cause__ and (message := _message(target, error, values)):
        error.args = (message,)


def is_about(target: Target, error: Exception, key: Iterable[Field]) -> bool:
    """Whether the database has refused a row as a duplicate in exactly these fields."""
    if not (error.__cause__ and dialect_of(target.connection).is_duplicate(error)):
        return False
    return set(_subject(target, error.__cause__)[1]) == set(key) - target.scope.values.keys()


def _message(target: Target, error: Exception, values: Mapping[str, Any]) -> str | None:
    """Return None for what is not known, such as the message of a site's own trigger."""
    driver: Any = error.__cause__
    code, (constraint, fields) = _code(driver), _subject(target, driver)
    if constraint and constraint.violation_error_message != (
        constraint.default_violation_error_message
    ):
        return str(constraint.get_violation_error_message())
    given = [MASK if is_credential(f.name) else values.get(f.attname) for f in fields]
    # A stored value that the row does not give may be one that the user is not allowed to see.
    shown = " and ".join(
        describe([field], [str(value)[:100]]) if value is not None else field.name
        for field, value in zip(fields, given, strict=True)
    )
    if dialect_of(target.connection).is_duplicate(error):
        if fields and None not in given:
            return taken(target, shown)
        message = _("Another row already has a value that must be unique.")
    elif code in NOT_NULL:
        message = _("A value that is required is missing.")
    elif code in FOREIGN_KEY:
        message = _("The row refers to another that does not exist.")
    elif code in CHECK and constraint:
        message = _("The row breaks the rule “%s”.") % constraint.name.replace("_", " ")
    elif code in CHECK:
        message = _("A value is not among those that are allowed.")
    elif code in TOO_LONG:
        message = _("A text is too long to be stored.")
    elif code in OUT_OF_RANGE:
        message = _("A value is too large or too small to be stored.")
    elif isinstance(error, DataError):
        message = _("A value cannot be stored.")
    else:
        return None
    return f"{message} {_('Check %s.') % shown}" if shown else message


def _code(driver: Any) -> object:
    driver = driver.__cause__ if isinstance(driver.__cause__, Exception) else driver
    codes = (getattr(driver, name, None) for name in ("sqlstate", "pgcode", "sqlite_errorname"))
    number = driver.args[0] if driver.args and isinstance(driver.args[0], int) else None
    return next(filter(None, codes), number or type(driver).__name__)


def _subject(target: Target, driver: Any) -> tuple[Any, list[Field]]:
    """Return the model's constraint that an error is about, if any, and the fields."""
    names = _names(driver)
    constraint = next((each for each in _constraints(target) if each.name in names), None)
    return constraint, _fields(target, constraint, names)


def _names(driver: Any) -> set[str]:
    """Return the names of the tables, columns and constraints that an error is about."""
    if report := getattr(driver, "diag", None):
        detail = report.message_detail or ""
        key = detail.partition(")=(")[0].partition("(")[2] if ")=(" in detail else ""
        names = {report.constraint_name, report.column_name, *re.findall(r"\w+", key)}
        return names - {None}
    # SQLite names them after a colon, and MySQL in quotes, after any value of the row's.
    message = str(driver.args[-1]) if driver.args else ""
    tail = message.partition("constraint failed: ")[2]
    quoted = re.findall(r"['`]([^'`]+)['`]", message.rpartition(" for key ")[2])
    return {name for text in (tail, *quoted) for name in (text, *re.findall(r"[\w-]+", text))}


def _constraints(target: Target) -> Iterator[Any]:
    for model in (target.concrete_model, *target.meta.get_parent_list()):
        yield from model._meta.constraints


def _fields(target: Target, constraint: Any, names: set[str]) -> list[Field]:
    """Return the fields that a constraint or an error is about, other than the scope's."""
    if isinstance(constraint, models.CheckConstraint):
        names = set(models.Q(constraint.condition).referenced_base_fields)
    elif isinstance(constraint, models.UniqueConstraint):
        names = {*constraint.fields, *models.Q(*constraint.expressions).referenced_base_fields}
    elif "PRIMARY" in names:
        names = {field.name for field in target.meta.pk_fields}
    else:
        # MySQL gives only the index of `unique_together`, whose name has its columns.
        for key in target.constraints.keys:
            columns = [str(field.column) for field in key.fields]
            if any(n.startswith("_".join([target.meta.db_table, *columns, ""])) for n in names):
                names = names | set(columns)
    fields = (field for field in target.fields if {field.name, field.column} & names)
    return [field for field in fields if field not in target.scope.values]
