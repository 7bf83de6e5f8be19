"""The rows that a writer may change, and the related rows that its items may name."""

from collections.abc import Mapping
from typing import Any

from django.db import models

from batchmeta.writers.model.constraints import Field


class Scope:
    """`values` are set on every row. `related` has a queryset for some relations."""

    def __init__(
        self, values: Mapping[Field, Any], related: Mapping[Field, models.QuerySet[Any]]
    ) -> None:
        self.values = {field: _plain(field, value) for field, value in values.items()}
        self.by_name = {field.attname: value for field, value in self.values.items()}
        self.limited = related

    def related(self, field: Field, objects: Any) -> models.QuerySet[Any]:
        """Return this relation's own queryset, or else those of `objects` that share the scope."""
        if field in self.limited:
            return self.limited[field]
        return objects.filter(**self._shared_with(objects.model))  # type: ignore[no-any-return]

    def limits(self, field: Field) -> bool:
        """Whether some rows of the related model cannot be named."""
        return field in self.limited or bool(self._shared_with(field.related_model))

    def _shared_with(self, model: Any) -> dict[str, Any]:
        """Return the scope's values for those of its columns that another model has too."""
        return {
            other.attname: value
            for field, value in self.values.items()
            for other in model._meta.concrete_fields
            if (other.attname, other.related_model) == (field.attname, field.related_model)
        }


def _plain(field: Field, value: Any) -> Any:
    if isinstance(value, models.Model) and isinstance(field, models.ForeignKey):
        return getattr(value, field.target_field.attname)
    return field.to_python(value)
