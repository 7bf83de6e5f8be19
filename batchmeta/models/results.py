"""The column that holds a job's result, or a note on why it was not stored."""

import re
from typing import Any

from django.db import models

from batchmeta.definitions.results import UnstoredResult

PREFIX = "Not stored: "
# A note has the prefix once, and then an error. Text that looks the same is given one prefix more.
NOTE = re.compile(rf"(?:{PREFIX})+\w+(?:: |$)")


def to_column(result: Any) -> Any:
    """Return the JSON value that stands for a result in the table."""
    if isinstance(result, UnstoredResult):
        return PREFIX + result.reason
    return PREFIX + result if _is_note(result) else result


def _is_note(value: Any) -> bool:
    return isinstance(value, str) and bool(NOTE.match(value))


class ResultField(models.JSONField):
    """A `JSONField` that reads a note as an `UnstoredResult`, so that it passes for no value."""

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        return name, "django.db.models.JSONField", args, kwargs

    def get_prep_value(self, value: Any) -> Any:
        return to_column(value)

    def value_to_string(self, obj: models.Model) -> Any:
        return to_column(self.value_from_object(obj))

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return self.to_python(super().from_db_value(value, expression, connection))

    def to_python(self, value: Any) -> Any:
        if not _is_note(value):
            return value
        rest = value.removeprefix(PREFIX)
        return rest if _is_note(rest) else UnstoredResult(rest)
