"""The definitions by name. Only what is registered here ever runs."""

from typing import TYPE_CHECKING

from batchmeta.exceptions import UnknownJob
from batchmeta.text import clean

if TYPE_CHECKING:
    from batchmeta.definitions.definition import Definition

definitions: dict[str, "Definition"] = {}
clashes: list[tuple["Definition", "Definition"]] = []
"""Pairs that have one name. A system check reports them."""


def register(definition: "Definition") -> None:
    earlier = definitions.get(definition.name)
    # A module that is imported again registers the same functions again.
    if earlier and earlier.origin != definition.origin:
        clashes.append((earlier, definition))
    definitions[definition.name] = definition


def get(name: str) -> "Definition":
    try:
        return definitions[name]
    except KeyError:
        known = clean(", ".join(sorted(definitions)) or "none", 300)
        raise UnknownJob(f"There is no job named {clean(name, 200)!r}. Known: {known}.") from None
