"""Cells of PostgreSQL's ranges, which are JSON. Their classes need the driver, so none is named."""

import json
from typing import Any

from batchmeta.tables.cells.notation import Notation


def is_range_field(field: Any) -> bool:
    return hasattr(field, "range_type")


def read_range(field: Any, notation: Notation, value: Any) -> Any:
    # A range field reads its JSON only from text.
    return json.dumps(value) if isinstance(value, dict) else value


def is_range(value: Any) -> bool:
    return hasattr(value, "isempty") and hasattr(value, "lower_inc")


def write_range(value: Any) -> dict[str, Any]:
    if value.isempty:
        return {"empty": True}
    bounds = ("[" if value.lower_inc else "(") + ("]" if value.upper_inc else ")")
    return {"lower": value.lower, "upper": value.upper, "bounds": bounds}
