"""Cells of fields with choices, which may hold a choice's value or its label."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import translation
from django.utils.choices import flatten_choices
from django.utils.functional import Promise
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from batchmeta.tables.cells import cell_text
from batchmeta.tables.cells.words import fold

CHOICES_LISTED = 20


class Choices:
    """A field's choices. A cell that is exactly one's value means that one, as in an export."""

    def __init__(self, choices: Iterable[Any]) -> None:
        self._given = choices
        self._by_languages: dict[tuple[str | None, ...], dict[str, list[Any]]] = {}

    def read(self, convert: Callable[[Any], Any], cell: Any) -> Any:
        """Return what `convert` makes of the value that a cell names, or else of the cell."""
        try:
            value = convert(cell)
        except ValidationError:
            if not (named := self._named(cell)):
                raise self.refusal(cell) from None
        else:
            # It is for the field or the form to refuse a value that is not among them.
            if str(value) in self._spellings or self._equals_one(value):
                return value
            if not (named := self._named(cell)):
                return value
        if len(named) > 1:
            message = _("“%(value)s” can mean several choices. Write %(values)s instead.")
            params = {"value": cell, "values": get_text_list([f"“{each}”" for each in named])}
            raise ValidationError(message, "ambiguous", params)
        return convert(named[0])

    def refusal(self, cell: Any) -> ValidationError:
        """Return the error for a cell that names no choice. It lists those that there are."""
        clashes = self.clashes
        labels = [f"{v} ({label})" if clashes else str(label) for v, label in self._pairs]
        if more := labels[CHOICES_LISTED:]:
            labels[CHOICES_LISTED:] = [_("one of %(count)s others") % {"count": len(more)}]
        message = _("“%(value)s” is not a valid choice.")
        message += f" {_('Choose %(labels)s.')}" if labels else ""
        params = {"value": cell_text(cell)[:100], "labels": get_text_list([*labels])}
        return ValidationError(message, "invalid_choice", params)

    @cached_property
    def clashes(self) -> dict[str, str]:
        """The values that are also another choice's label, each with its own label."""
        own = {str(value): str(label) for value, label in self._pairs}
        return {label: own[label] for label in own.values() if own.get(label, label) != label}

    @cached_property
    def _pairs(self) -> list[tuple[Any, Any]]:
        pairs: Iterable[tuple[Any, Any]] = flatten_choices(self._given)
        return [pair for pair in pairs if pair[0] not in (None, "")]

    @cached_property
    def _spellings(self) -> set[str]:
        return {str(value) for value, _label in self._pairs}

    def _equals_one(self, value: Any) -> bool:
        return not isinstance(value, str) and any(value == each for each, _label in self._pairs)

    def _named(self, cell: Any) -> list[Any]:
        """Return the values of which a cell is the label, or the value in another letter case."""
        text = fold(cell_text(cell))
        if named := self._in((translation.get_language(),)).get(text):
            return named
        if not (text and any(isinstance(label, Promise) for _value, label in self._pairs)):
            return []
        # A worker does not know in which of the site's languages the admin showed the labels.
        return self._in((None, *(code for code, _name in settings.LANGUAGES))).get(text, [])

    def _in(self, languages: tuple[str | None, ...]) -> dict[str, list[Any]]:
        if languages not in self._by_languages:
            named = defaultdict[str, list[Any]](list)
            for language in languages:
                with translation.override(language):
                    for value, label in self._pairs:
                        for text in (fold(str(value)), fold(str(label))):
                            named[text] += [value] * (value not in named[text])
            self._by_languages[languages] = dict(named)
        return self._by_languages[languages]
