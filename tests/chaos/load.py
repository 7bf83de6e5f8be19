"""Keeps the workers supplied with jobs, and knows what each must leave behind."""

import csv
import io
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from django.db import transaction

from batchmeta.models import Job
from tests.chaos import children, endings, jobs, limits, waits
from tests.chaos.models import Order, Source
from tests.chaos.site import ask

RECORDS = range(1, 121)
UNWANTED = RECORDS[6::7]
MALFORMED = [n for n in RECORDS[10::31] if n not in UNWANTED]
# How many of each kind are live at a time.
MIX = {
    **{"chunked_import": 2, "timed_import": 1, "export": 1, "partitioned": 1},
    **{"timed_partitioned": 1, "atomic": 1, "keyed": 2, "plain": 1},
    **{"sized_import": 1, "atomic_import": 1},
    **limits.MIX,
    **children.MIX,
    **waits.MIX,
}
KEYS = ("key-a", "key-b")


@dataclass
class Expected:
    numbers: list[int]
    files: dict[str, bytes] = field(default_factory=dict)
    counters: dict[str, int] | None = None
    """Of the step "load", over all executions."""


class Load:
    def __init__(self, directory, random, mix):
        self.exports = directory / "exports"
        self.accepted = {}
        """The kind of each tag whose transaction was seen to commit."""
        self._input = directory / "input.csv"
        self._random = random
        self._mix = Counter(mix)
        self._serials = count(1)
        Source.objects.bulk_create(Source(pk=n, text=_text(n)) for n in RECORDS)
        self._input.write_bytes(input_file(RECORDS))

    def top_up(self):
        live = Counter(ask(lambda: list(Job.objects.live().values_list("type", flat=True))))
        for kind in (self._mix - live).elements():
            self.order(kind, regretted=self._random.random() < 0.05)

    def order(self, kind, *, regretted=False, using=(), **given):
        """Enqueue a job together with its order, and roll both back if it is `regretted`."""
        tag = f"{kind}-{next(self._serials)}"
        definition, parameters = self.choose(kind)
        definition = definition.using(idempotency_key=tag, **dict(using))

        @transaction.atomic
        def place():
            Order.objects.get_or_create(tag=tag)
            definition.enqueue(tag=tag, **parameters, **given)
            transaction.set_rollback(regretted)

        ask(place)
        if not regretted:
            self.accepted[tag] = kind
        return tag

    def choose(self, kind):
        """Return the definition with its options, and the parameters other than the tag."""
        definition, parameters, key = getattr(jobs, kind), {}, self._random.choice(KEYS)
        if kind == "keyed":
            parameters["key"] = key
        elif kind.endswith("_import"):
            parameters["file"] = self._input
        elif kind in ("export", "partitioned", "timed_partitioned"):
            parameters["directory"] = str(self.exports)
        # Long jobs take keys too, and must keep them through recoveries and while they wait.
        if self._random.random() < 0.1 and kind != "slotted":
            definition = definition.using(concurrency_key=key)
        # Fair keys have a claim of their own, and an order of their own in each line.
        if self._random.random() < 0.3:
            definition = definition.using(fair_key=self._random.choice(limits.TENANTS))
        if self._random.random() < endings.HOOKED_SHARE:
            definition = definition.using(on_finish=endings.told)
        return definition, parameters

    def expected(self, kind, tag):
        return _expected(kind, tag)


def input_file(numbers):
    records = (
        (f"{n}?" if n in MALFORMED else n, "no" if n in UNWANTED else "yes") for n in numbers
    )
    return _csv([("number", "wanted"), *records])


def _expected(kind, tag):
    """Worked out without batchmeta."""
    everything = {"read": len(RECORDS), "commit": len(RECORDS) // jobs.CHUNK}
    copied = everything | {"write": len(RECORDS), "filter": 0, "write_skip": 0}
    match kind:
        case "chunked_import" | "timed_import":
            kept = [n for n in RECORDS if n not in UNWANTED and n not in MALFORMED]
            dropped = {"write": len(kept), "filter": len(UNWANTED), "write_skip": len(MALFORMED)}
            return Expected([-len(kept), *kept], counters=everything | dropped)
        case "sized_import" | "atomic_import":
            expected = _expected("chunked_import", tag)
            del expected.counters["commit"]
            expected.counters |= {"commit": 1} if kind == "atomic_import" else {}
            return expected
        case "export":
            return Expected([-len(RECORDS)], {f"{tag}.csv": _export(RECORDS)}, copied)
        case "partitioned" | "timed_partitioned":
            size = len(RECORDS) // jobs.PARTITIONS
            files = {f"{tag}.{n}.csv": _export(range(n, n + size)) for n in RECORDS[::size]}
            return Expected([-len(RECORDS), *RECORDS], files, copied)
        case "fanned_out" | "fanned_in_turns":
            return Expected([-sum(children.NUMBERS), *children.NUMBERS])
    return Expected([1, 2] if kind == "atomic" else [1])


def _text(number):
    return f'Zoë said "{number}",\nand left'


def _export(numbers):
    return _csv([("id", "text"), *((n, _text(n)) for n in numbers)])


def _csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
