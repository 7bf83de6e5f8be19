"""Columns of Python values as pyarrow's arrays, and back. pyarrow is imported on first use."""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

from batchmeta.tables.export_values import simplified, to_cell
from batchmeta.utils.extras import missing_library

EPOCH = datetime(1970, 1, 1)
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}
TIMES = {datetime, time}
NATIVE = (bool, int, float, bytes, Decimal, datetime, date, time, timedelta)
"""The types that Parquet has a type for, besides text. A subclass comes before its base."""


def library() -> Any:
    """Return pyarrow, with its `parquet` module."""
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise missing_library("read or write Parquet files", "pyarrow") from error
    return pyarrow


def to_python(array: Any) -> list[Any]:
    """Return an array's values. Times are cut to microseconds, and zoned ones are in UTC."""
    pa, kind = library(), array.type
    # `to_pylist` takes ten times as long for these three, and its result depends on pandas.
    if pa.types.is_timestamp(kind):
        epoch = EPOCH.replace(tzinfo=UTC if kind.tz else None)
        return _each(lambda count: epoch + _duration(count, kind.unit), array.cast(pa.int64()))
    if pa.types.is_date32(kind):
        first = EPOCH.toordinal()
        return _each(lambda days: date.fromordinal(first + days), array.cast(pa.int32()))
    if pa.types.is_decimal(kind):
        return _each(Decimal, array.cast(pa.string()))
    if pa.types.is_duration(kind):
        return _each(lambda count: _duration(count, kind.unit), array.cast(pa.int64()))
    if pa.types.is_time64(kind):
        array = array.cast(pa.time64("us"), safe=False)
    elif pa.types.is_float32(kind):
        # By its shortest spelling, or else 0.1 would become 0.10000000149.
        return _each(float, array.cast(pa.string()))
    values: list[Any] = array.to_pylist(maps_as_pydicts="strict" if kind.num_fields else None)
    return values


def to_array(values: Sequence[Any], declared: Any = None) -> Any:
    """Return values as an array of their own type, or of a `declared` one that loses nothing.

    What Parquet has no type for is spelled as in CSV. Raise ValueError if they have no one type.
    """
    pa = library()
    if declared is not None and pa.types.is_nested(declared):
        return _cast(pa.array(values), declared)
    if not (kinds := set(map(type, values))) <= {*NATIVE, str, NoneType}:
        values = [*map(_storable, values)]
        kinds = set(map(type, values))
    kinds = {next((b for b in NATIVE if issubclass(k, b)), str) for k in kinds - {NoneType}}
    are_numbers = kinds <= {int, float} or kinds <= {int, Decimal}
    if len(kinds) > 1 and not (are_numbers and declared is not None):
        raise ValueError(f"it has both {' and '.join(sorted(k.__name__ for k in kinds)[:2])}")
    # pyarrow would silently drop a zone, or make one up.
    zoned = {v.tzinfo is not None for v in values if v is not None} if kinds & TIMES else set()
    if True in zoned and (False in zoned or time in kinds):
        raise ValueError("it has a time of day with a zone, or times with and without one")
    if Decimal in kinds and not all(Decimal(value).is_finite() for value in values if value):
        raise ValueError("a decimal is NaN or infinite")
    array = pa.array(values, pa.timestamp("us", "UTC") if True in zoned else None)
    # Given the type, `pa.array` would make 1 of 1.5.
    return array if declared is None else _cast(array, declared)


def _cast(array: Any, declared: Any) -> Any:
    """Do `array.cast`, and refuse the losses that it lets pass."""
    _check_type(array.type, declared)
    cast = array.cast(declared)
    if library().types.is_floating(declared):
        pairs = zip(array.to_pylist(), cast.to_pylist(), strict=True)
        if any(new in (math.inf, -math.inf) and new != old for old, new in pairs):
            raise ValueError(f"a number is too large for {declared}")
    return cast


def _check_type(own: Any, declared: Any) -> None:
    types = library().types
    if types.is_timestamp(own) and types.is_timestamp(declared):
        if bool(own.tz) != bool(declared.tz):
            raise ValueError(f"only one of its times and {declared} has a zone")
    elif types.is_struct(own) and types.is_struct(declared):
        for field in own:
            if declared.get_field_index(field.name) < 0:
                raise ValueError(f"{declared} lacks {field.name!r}")
            _check_type(field.type, declared.field(field.name).type)
    elif own.num_fields == declared.num_fields == 1:
        _check_type(own.field(0).type, declared.field(0).type)


def _storable(value: Any) -> Any:
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(simple := simplified(value), NATIVE):
        return simple
    return None if (text := to_cell(simple)) is None else str(text)


def _each(convert: Callable[[Any], Any], array: Any) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _duration(count: int, unit: str) -> timedelta:
    return timedelta(0, 0, count * NANOSECONDS[unit] // 1000)
