"""Reads annotations, although some name what is imported only for type checkers.

From Python 3.14 they are evaluated when they are read, which raises NameError for such a name.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any

if sys.version_info >= (3, 14):
    from annotationlib import Format

    _SIGNATURE = {"annotation_format": Format.FORWARDREF}
    _ANNOTATIONS = {"format": Format.FORWARDREF}
else:
    _SIGNATURE: dict[str, Any] = {}
    _ANNOTATIONS: dict[str, Any] = {}


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return a function's signature, in which an unknown name is a forward reference."""
    return inspect.signature(function, **_SIGNATURE)


def annotations_of(kind: Any) -> dict[str, Any]:
    """Return a class's own annotations likewise. Anything else has none."""
    return inspect.get_annotations(kind, **_ANNOTATIONS) if isinstance(kind, type) else {}
