"""Adds to Django's messages about a field what a form's page would show: the value, the choices."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext as _

from batchmeta.results.credentials import is_credential
from batchmeta.writers.model.saver import Saver

ABOUT_A_NUMBER = ("max_digits", "max_decimal_places", "max_whole_digits", "min_value", "max_value")


def reworded(saver: Saver, error: Exception) -> Exception:
    """Return a row's error, with the messages in it changed where they would not help."""
    for name, errors in getattr(error, "error_dict", {}).items():
        if isinstance(error, ValidationError):
            errors[:] = [_reworded(saver, name, each) for each in errors]
    return error


def _reworded(saver: Saver, name: str, error: ValidationError) -> ValidationError:
    params = error.params if isinstance(error.params, dict) else {}
    if "labels" in params or "problem" in params:  # It has been worded for a cell already.
        return error
    field, [message] = saver.target.field_named(name), error.messages
    value = "…" if is_credential(name) else str(params.get("value", "…"))[:100]
    if error.code == "invalid_choice" and "value" in params and (choices := saver.choices(name)):
        return choices.refusal(value)
    if error.code in ABOUT_A_NUMBER and "value" in params:
        problem = message
    elif error.code == "invalid" and isinstance(field, models.BooleanField) and "value" in params:
        problem = _("Write yes or no, true or false, or 1 or 0.")
    elif any(_is_only_a_pattern(each, message) for each in saver.validators(name)):
        problem = _("It is not written as this field requires.")
        problem += f" {field.help_text}" if field and field.help_text else ""
    else:
        return error
    params = params | {"value": value, "problem": problem}
    return ValidationError("“%(value)s”: %(problem)s", error.code, params)


def _is_only_a_pattern(validator: Any, message: str) -> bool:
    """Whether a message is that of a pattern, and either says nothing or quotes the pattern."""
    if not isinstance(validator, RegexValidator):
        return False
    pattern = validator.regex.pattern  # type: ignore[union-attr]
    is_quoted = pattern in message and any(map(pattern.__contains__, "^$\\["))
    return is_quoted or message == validator.message == RegexValidator.message
