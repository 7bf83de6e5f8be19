"""What both engines are asked. The recorded vectors hold Spring Batch's answers."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

MOMENT = datetime(2024, 1, 31, 10, 15, 0, 120_000)
INSTANT = MOMENT.replace(tzinfo=UTC)
PARIS = ZoneInfo("Europe/Paris")
AN_ID = UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")

# A Python value, and the Java class that stands for it.
PARAMETERS = [
    *(("String", text) for text in ["a.csv", "", " a, 'b'; {c}=\n", "Zoë 🚀"]),
    *(("Long", number) for number in [0, -1, 2**63 - 1]),
    ("BigInteger", 2**70),
    *(("Boolean", flag) for flag in [True, False]),
    *(("Double", x) for x in [1.0, -0.0, 0.1, 0.001, 0.00099, 9999999.5, 1e7, -1.2345e10, 1e-300]),
    *(("BigDecimal", Decimal(text)) for text in ["1.50", "1E+3", "-0.000001", "1E-7", "0.00"]),
    ("UUID", AN_ID),
    *(("LocalDate", day) for day in [date(2024, 1, 31), date(987, 6, 5)]),
    *(("LocalTime", time(10, 15, *rest)) for rest in [(), (7,), (0, 120_000), (0, 123_400)]),
    *(("LocalDateTime", moment) for moment in [MOMENT, datetime(2024, 1, 31)]),
    ("Date", datetime(2024, 1, 3, 10, 15, tzinfo=UTC)),
    ("Date", datetime(2024, 7, 31, 0, 15, 9, tzinfo=PARIS)),
]
ZONES = ["UTC", "Europe/Berlin", "Europe/London", "America/New_York", "Asia/Kolkata", "Asia/Tokyo"]

# The JVM's zone, and the identifying parameters.
KEYS = [
    ("UTC", {}),
    *(("UTC", {"value": pair}) for pair in PARAMETERS if pair[0] != "Date"),
    *((zone, {"value": pair}) for pair in PARAMETERS if pair[0] == "Date" for zone in ZONES),
    ("UTC", dict.fromkeys(["b", "a", "B", "run.id", "é", "\uff41", "\U00020000"], ("Long", 1))),
]

# What each sample in Contexts.java is in Python.
SAMPLES = {
    "String": 'Zoë "🚀"\n',
    "Character": "c",
    "Boolean": True,
    "Byte": -3,
    "Short": 300,
    "Integer": 3,
    "Long": 5,
    "Float": 1.5,
    "Double": 1e-7,
    "Infinity": float("-inf"),
    "BigInteger": -(2**70),
    "BigDecimal": Decimal("-1.50"),
    "UUID": AN_ID,
    "Date": INSTANT,
    "Timestamp": INSTANT,
    "Instant": INSTANT,
    "LocalDate": MOMENT.date(),
    "LocalTime": MOMENT.time(),
    "LocalDateTime": MOMENT,
    "WholeMinute": MOMENT.replace(microsecond=0),
    "OffsetDateTime": MOMENT.replace(tzinfo=timezone(timedelta(hours=2))),
    "ZonedDateTime": MOMENT.replace(tzinfo=PARIS),
    "Duration": timedelta(seconds=-90.5),
    "Enum": "MONDAY",
    "bytes": b"\x00\xff",
    "array": ["a", "b"],
    "ArrayList": [1, 2, "a", None],
    "LinkedList": ["a"],
    "asList": ("a", "b"),
    "List.of": ["a", "b"],
    "HashSet": {"a", "b"},
    "TreeSet": {"a", "b"},
    "HashMap": {"id": {"n": 5}},
    "LinkedHashMap": {"id": 5},
    "TreeMap": {"id": 5},
    "Map.of": {"id": 5},
    "ConcurrentHashMap": {"id": 5},
    "object": {"x": 1, "label": "a"},
}
UNBOUNDED_SAMPLES = ["cycle", "deep", "shared"]

# One of every type that a context can hold.
WRITTEN = {
    "none": None,
    "flag": True,
    "text": 'Zoë "🚀"\n',
    "integer": 3,
    "long": 2**40,
    "big": 2**70,
    "double": 1e-7,
    "infinity": float("inf"),
    "decimal": Decimal("1.50"),
    "uuid": AN_ID,
    "date": MOMENT.date(),
    "time": MOMENT.time(),
    "offset_time": INSTANT.timetz(),
    "naive": MOMENT,
    "aware": INSTANT,
    "zoned": MOMENT.replace(tzinfo=PARIS),
    "duration": timedelta(days=-2, seconds=90.5),
    "bytes": b"\x00\xff",
    "list": [1, ["a", None], {"b": b"c"}],
    "set": {1},
    "frozenset": frozenset({1}),
    "dict": {"a": {"b": []}},
}

# For Steps.count. "bad" items are skipped, and "flaky" ones fail twice.
SCENARIOS = {
    "clean": {"items": 5, "chunk_size": 2},
    "whole chunks": {"items": 4, "chunk_size": 2},
    "empty": {"items": 0, "chunk_size": 2},
    "filters": {"items": 7, "chunk_size": 3, "filter": [1, 2, 3, 7]},
    "read skips": {"items": 10, "chunk_size": 5, "skip_limit": 2, "bad": {"read": [3, 7]}},
    "a chunk of read skips": {
        "items": 6,
        "chunk_size": 2,
        "skip_limit": 3,
        "bad": {"read": [3, 4, 6]},
    },
    "process skip": {"items": 5, "chunk_size": 2, "skip_limit": 1, "bad": {"process": [4]}},
    "write skip": {"items": 5, "chunk_size": 2, "skip_limit": 1, "bad": {"write": [4]}},
    "write skips": {"items": 3, "chunk_size": 3, "skip_limit": 2, "bad": {"write": [2, 3]}},
    "every skip": {
        "items": 20,
        "chunk_size": 5,
        "skip_limit": 6,
        "bad": {"read": [3, 11], "process": [4, 18], "write": [5, 20]},
    },
    "filter and process skip": {
        "items": 6,
        "chunk_size": 6,
        "skip_limit": 1,
        "filter": [1, 5],
        "bad": {"process": [3]},
    },
    "filter and write skip": {
        "items": 6,
        "chunk_size": 6,
        "skip_limit": 1,
        "filter": [1, 5],
        "bad": {"write": [3]},
    },
    "process retry": {"items": 5, "chunk_size": 2, "attempts": 3, "flaky": {"process": [2, 5]}},
    "write retry": {"items": 5, "chunk_size": 2, "attempts": 3, "flaky": {"write": [3]}},
    "retry and skip": {
        "items": 9,
        "chunk_size": 3,
        "attempts": 3,
        "skip_limit": 2,
        "flaky": {"process": [1], "write": [5]},
        "bad": {"process": [2], "write": [9]},
    },
    "too few attempts": {"items": 5, "chunk_size": 2, "attempts": 2, "flaky": {"process": [3]}},
    "too many skips": {
        "items": 6,
        "chunk_size": 2,
        "skip_limit": 1,
        "bad": {"read": [3], "process": [6]},
    },
}

HEADER = "number,tag,pid\n"
TOO_LONG = "x" * 101


def rows(*numbers, tag="a"):
    return "".join(f"{number},{tag},0\n" for number in numbers)


PLAIN = HEADER + rows(*range(1, 11))

# A file, and the options of each of Java's executions, in chunks of three. All of them fail.
IMPORTS = {
    "plain": (PLAIN, [{"fail": [8]}]),
    "nothing committed": (PLAIN, [{"fail": [2]}]),
    "restarted": (PLAIN, [{"fail": [5]}, {"fail": [4]}, {"fail": [10]}]),
    "bom and crlf": ("\ufeff" + PLAIN.replace("\n", "\r\n"), [{"fail": [8]}]),
    "title": ("Report\n\n" + PLAIN, [{"fail": [8], "lines_to_skip": 3}]),
    "comments": (
        f"# made today\n{HEADER}{rows(1, 2)}#{rows(99)}{rows(*range(3, 11))}",
        [{"fail": [8]}],
    ),
    "marked comment": ("\ufeff# made today\n" + PLAIN, [{"fail": [8], "lines_to_skip": 2}]),
    "other comments": (
        f"{HEADER}{rows(1, 2)}-- a note\n{rows(*range(3, 11))}",
        [{"fail": [8], "comment": "--"}],
    ),
    "read skips": (
        f"{HEADER}{rows(1)}\nnonsense\n{rows(2, 'x', *range(3, 11))}",
        [{"fail": [8], "skip_limit": 9}],
    ),
    "header skipped as bad": (PLAIN, [{"fail": [8], "skip_limit": 9, "lines_to_skip": 0}]),
    "filters": (PLAIN, [{"fail": [8], "filter": [2, 7]}]),
    "write skip": (
        HEADER + rows(1) + rows(99, tag=TOO_LONG) + rows(*range(2, 11)),
        [{"fail": [8], "skip_limit": 9}],
    ),
    "multiline": (
        HEADER + rows(1) + rows(2, tag='"two\n#lines"') + rows(*range(3, 11)),
        [{"fail": [8], "multiline": True}],
    ),
    "torn record": (
        HEADER + rows(1, 2) + rows(3, tag='"' + "\n" * 6 + '"') + rows(*range(4, 11)),
        [{"skip_limit": 5}],
    ),
    "inside a chunk": (
        HEADER + rows(1, 2, 3, 4) + rows(98, 99, tag=TOO_LONG) + rows(*range(5, 11)),
        [{"skip_limit": 1}],
    ),
    "no count": (PLAIN, [{"fail": [8], "save_state": False}]),
}
