"""Cells of text, truth values, enumerations, file names and bytes."""

import base64
import json
from datetime import date, datetime, time, timedelta
from enum import Enum
from typing import Any

from django.db.models.fields.files import FieldFile

from batchmeta.tables.cells import (
    FormattedNumber,
    cell_text,
    words,
)
from batchmeta.tables.cells.notation import TRUTH, Notation, invalid

COLLECTIONS = (dict, list, tuple, set, frozenset)


def refuse_collection(value: Any) -> None:
    """Refuse a list or an object where text is needed, since `str` gives Python's spelling."""
    if isinstance(value, COLLECTIONS):
        shown = json.dumps(value, ensure_ascii=False, skipkeys=True, default=str)
        kind = "an object" if isinstance(value, dict) else "a list"
        raise invalid(shown[:100], f"is {kind}, not text. Write one text in its place")


def read_text(field: Any, notation: Notation, value: Any) -> Any:
    return cell_text(value) if isinstance(value, FormattedNumber | datetime | timedelta) else value


def read_boolean(field: Any, notation: Notation, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if (meaning := TRUTH.get(value.strip().lower())) is None:
        meaning = words.truth(value)
    return value if meaning is None else meaning


def write_choice(value: Enum) -> Any:
    return value.value


def read_file_name(field: Any, notation: Notation, value: Any) -> Any:
    refuse_collection(value)
    return cell_text(value) if isinstance(value, int | float | date | time | timedelta) else value


def write_file_name(value: FieldFile) -> str | None:
    return value.name


def read_binary(field: Any, notation: Notation, value: Any) -> Any:
    if isinstance(value, bytes | bytearray | memoryview):
        return value
    if not isinstance(value, str):
        raise invalid(value, "is neither bytes nor Base64 text")
    # Django would drop the characters that are not Base64, and decode the rest.
    try:
        return base64.b64decode("".join(value.split()), validate=True)
    except ValueError:
        raise invalid(value[:100], "is not Base64") from None


def write_binary(value: bytes) -> str:
    return base64.b64encode(value).decode()
