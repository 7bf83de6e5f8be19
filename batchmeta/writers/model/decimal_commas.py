"""Finds out whether a file has decimal commas, in which case its `1.234` may be thousands."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from batchmeta.writers.model.formats import POINT_OR_THOUSANDS
from batchmeta.writers.reporting import StepWrites

NOTE = "decimal_commas"
COMMA = re.compile(r"^[+-]?\d[\d.]*,\d+$", re.MULTILINE)
EITHER = re.compile(rf"^{POINT_OR_THOUSANDS.pattern}$", re.MULTILINE)
POINT = re.compile(rf"^(?!{POINT_OR_THOUSANDS.pattern}$)[+-]?[\d,]*\.\d+$", re.MULTILINE)


def has_commas(number_columns: Sequence[Sequence[Any]], step: StepWrites) -> bool:
    """Decide by these columns of a chunk or, where they leave it open, by the whole file."""
    if NOTE not in step.notes:
        texts = _lines(chain.from_iterable(number_columns))
        if COMMA.search(texts):
            step.notes[NOTE] = True
        elif POINT.search(texts):
            step.notes[NOTE] = False
        elif step.read_again and EITHER.search(texts):
            step.notes[NOTE] = any(COMMA.search(_lines(row.values())) for row in step.read_again())
    return bool(step.notes.get(NOTE))


def _lines(cells: Iterable[Any]) -> str:
    return "\n".join([cell for cell in cells if type(cell) is str])
