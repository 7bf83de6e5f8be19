"""Recognises a path on the server that a user has chosen through a job's text parameter.

Only the running job shows whether a text is a path, so a launch cannot refuse it.
"""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from pathlib import PurePath

from batchmeta.utils.context_variables import set_to

_texts: ContextVar[list[tuple[str, str]]] = ContextVar("batchmeta_untrusted_texts")


def distrusting(texts: Iterable[tuple[str, str]]) -> AbstractContextManager[None]:
    """Within the block, have `chosen_by` compare paths with these parameters' names and values."""
    return set_to(_texts, [*texts])


def chosen_by(path: str) -> str | None:
    """Name the distrusted parameter that says where a path starts, or that leaves a directory."""
    return next((name for name, text in _texts.get([]) if _leads_to(text, path)), None)


def _leads_to(text: str, path: str) -> bool:
    """Allow for a job that has tidied the text, resolved it, joined it to a path or added to it."""
    text = text.strip().strip("\"'")
    return any(_is_from(spelling, path) for spelling in {text, text.lower(), text.upper()})


def _is_from(text: str, path: str) -> bool:
    chosen, real = PurePath(os.path.expanduser(text)), os.path.realpath(path)  # noqa: PTH111
    if ".." in chosen.parts:
        after = chosen.parts[len(chosen.parts) - chosen.parts[::-1].index("..") :]
        return ".." in path or str(PurePath(os.sep, *after)) in path
    if not chosen.name:  # Every path starts with an empty text or the root.
        return chosen.is_absolute() and PurePath(real).parent == PurePath(os.path.realpath(chosen))
    if str(chosen) == chosen.name:
        return PurePath(path).is_relative_to(chosen) or real == os.path.realpath(chosen)
    # Whatever the job has made of the file's name, the text has chosen its directory.
    if chosen.parent.name and PurePath(real).parent == PurePath(os.path.realpath(chosen.parent)):
        return True
    starts = map(os.path.realpath, (chosen, os.sep / chosen))
    rests = (real.removeprefix(start) for start in starts if real.startswith(start))
    return PurePath(path).is_relative_to(chosen) or any(
        os.sep not in rest or not rest[0].isalnum() for rest in rests
    )
