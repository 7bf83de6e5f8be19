"""Conventions for tables that people open, edit and save in a spreadsheet."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

DELIMITERS = ",;\t|"
LIST_SEPARATOR = "|"
"""Between the values of a many-to-many cell."""
EXPORTED = "_exported"
"""The column in which a model admin's export says what each row was."""
# Leading apostrophes count, so that text which already looks escaped survives a round trip.
FORMULA = re.compile(r"['\s]*[\t\r=+\-@\uff1d\uff0b\uff0d\uff20]")
FORMULA_START = re.compile(r"\0['\s=+\-@\uff1d\uff0b\uff0d\uff20]")
SUSPECT = re.compile(FORMULA_START.pattern + r"[^\0]*")
NUMBER = re.compile(r"[+-]?(?:\d[\d.,]*|\.\d+)(?:[eE][+-]?\d+)?")


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Plain numbers stay as is."""
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def escape_formulas(texts: Sequence[str]) -> Sequence[str]:
    """Do `escape_formula` for a column, which mostly takes one search."""
    if FORMULA_START.search("\0" + "\0".join(texts)):
        return [*map(escape_formula, texts)]
    return texts


def has_formula(cells: str) -> bool:
    """Whether `escape_formula` would change any of these cells, each of which follows a NUL."""
    return any(escape_formula(cell[1:]) != cell[1:] for cell in set(SUSPECT.findall(cells)))


def unescape_formula(text: str) -> str:
    """Undo `escape_formula`."""
    return text[1:] if text.startswith("'") and escape_formula(text[1:]) == text else text


def unescape_formulas(texts: Sequence[str]) -> Sequence[str]:
    """Do `unescape_formula` for a column or a row, which mostly takes one search."""
    return [*map(unescape_formula, texts)] if "\0'" in "\0" + "\0".join(texts) else texts


def column_key(heading: str) -> str:
    """Spell a heading one way, whatever its case and spacing: `Unit Price` is `unit_price`."""
    return "_".join(unicodedata.normalize("NFC", heading).lower().split())


class TableRow(dict[str, Any]):
    """A dict keyed by `column_key`, which also answers to a heading as the file spells it."""

    __slots__ = ()

    def __missing__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return self[self._stored(key)]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._stored(key))

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(self._stored(key), value)

    def __delitem__(self, key: str) -> None:
        super().__delitem__(self._stored(key))

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(self._stored(key), default)

    def pop(self, key: str, /, *default: Any) -> Any:
        return super().pop(self._stored(key), *default)

    def _stored(self, key: Any) -> Any:
        if super().__contains__(key) or not isinstance(key, str):
            return key
        return column_key(key) if super().__contains__(column_key(key)) else key


class RowGroup(TableRow):
    """The first of some rows, with the list of them all under the key `into`."""

    __slots__ = ("into",)
    into: str
