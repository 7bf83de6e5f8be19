"""What a custom reader's positions rely on: the class that gave them."""

from collections.abc import Sequence

CLASS = "class"
COMMON_PACKAGES = ("batchmeta", "builtins", "abc", "typing")
"""Readers that have nothing to do with each other share base classes from these."""


def class_basis(reader_class: type) -> dict[str, list[str]]:
    """Return the names of a class and of its bases, each followed by the former ones in `was`."""
    names = []
    for each in reader_class.__mro__:
        if each is reader_class or each.__module__.partition(".")[0] not in COMMON_PACKAGES:
            was = vars(each).get("was", ())
            paths = [each.__name__, *([was] if isinstance(was, str) else was)]
            names += [path.rpartition(".")[2] for path in paths]
    return {CLASS: names}


def are_related(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two such lists are of one class, or of a class and one of its descendants."""
    return first[0] in second or second[0] in first
