"""Whatever fails and wherever it crashes, a job writes what a plain loop would."""

import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from django.db import IntegrityError
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from batchmeta import Retry, Skip, batch_job, operations, signals, testing
from batchmeta.exceptions import OwnershipLost
from batchmeta.repository import get_repository
from batchmeta.writers import JsonLinesWriter
from tests.engine.jobs import Boom
from tests.testapp.models import Row, Strict

PHASES = ["read", "process", "write"]
# Where an execution can die: between any two things that it does to an item.
POINTS = [*PHASES, "file", "committed"]


@dataclass(frozen=True)
class Item:
    number: int
    fate: str
    flaky: str | None
    """The phase in which it times out, once."""


@st.composite
def items(draw):
    fates = st.sampled_from(["good", "good", "good", "filter", *PHASES, "foreign key"])
    flaky = st.sampled_from([None, None, None, *PHASES])
    count = draw(st.integers(0, 16))
    return [Item(number, draw(fates), draw(flaky)) for number in range(count)]


def plain_loop(items):
    kept = [item.number for item in items if item.fate == "good"]
    skips = [
        (item.fate.replace("foreign key", "write"), item.number + 1)
        for item in items
        if item.fate not in ("good", "filter")
    ]
    return kept, skips


class World:
    """The reader, the processor and the writers, and the faults that they meet."""

    def __init__(self, items, effects):
        self.items, self.effects = items, effects
        self.timed_out = set()

    def prepare(self, point, countdown, error):
        self.point, self.countdown, self.error = point, countdown, error
        self.at = 0

    def reach(self, point, item=None):
        if point == self.point:
            self.countdown -= 1
            if self.countdown == 0:
                raise self.error
        if item and item.flaky == point and item not in self.timed_out:
            self.timed_out.add(item)
            raise TimeoutError
        if item and item.fate == point:
            if point == "read":
                self.at += 1
            raise Boom

    def read(self, position):
        self.at = position or 0
        for item in self.items[self.at :]:
            self.reach("read", item)
            self.at += 1
            yield item.number

    def position(self):
        return self.at

    def process(self, number, context):
        item = self.items[number]
        if number % 2 and "database" in self.effects:
            Row.objects.create(number=number, tag="processed")
        if number % 3 and "context" in self.effects:
            context.setdefault("processed", []).append(number)
        self.reach("process", item)
        return None if item.fate == "filter" else number

    def write(self, numbers, context):
        for number in numbers:
            Row.objects.create(number=number, tag="written")
            context["sum"] = context.get("sum", 0) + number
            if self.items[number].fate == "foreign key":
                Strict.objects.create(number=number, parent_id=404)
            self.reach("write", self.items[number])

    def file(self, path):
        reach = self.reach

        class Writer(JsonLinesWriter):
            def position(self):
                position = super().position()
                reach("file")
                return position

        return Writer(path)

    def committed(self, **arguments):
        if self.error is OwnershipLost:
            self.reach("committed")


# OwnershipLost records nothing, as when a process dies. KeyError is an ordinary failure.
crashes = st.tuples(
    st.sampled_from(POINTS), st.integers(1, 4), st.sampled_from([OwnershipLost, KeyError])
)
sizes = st.integers(1, 7)


def tagged(tag):
    return list(Row.objects.filter(tag=tag).order_by("pk").values_list("number", flat=True))


class PlainLoopTests(TestCase):
    @settings(max_examples=60)
    @given(
        items=items(),
        effects=st.sets(st.sampled_from(["database", "context"])),
        runs=st.lists(st.tuples(sizes, crashes), min_size=1, max_size=4),
        last_size=sizes,
    )
    def test_the_output_is_a_plain_loops_and_the_counters_add_up(
        self, items, effects, runs, last_size
    ):
        world = World(items, effects)
        kept, skips = plain_loop(items)

        @batch_job(non_identifying={"size"})
        def job(run, path: str, size: int):
            run.chunks(
                "load",
                reader=world,
                processor=lambda number: world.process(number, run.current_step.context),
                writer=[lambda numbers: world.write(numbers, run.context), world.file(path)],
                chunk_size=size,
                # With no room to spare, so that a skip that is counted twice shows.
                skip=Skip(Boom, IntegrityError, limit=len(skips)),
                retry=Retry(TimeoutError, attempts=8),
            )

        signals.after_chunk.connect(world.committed)
        try:
            with tempfile.TemporaryDirectory() as directory:
                path = Path(directory) / "out.jsonl"
                execution = self.complete(job, path, world, [*runs, (last_size, (None, 0, None))])
                assert list(map(json.loads, path.read_text().split())) == kept
                assert list(Path(directory).iterdir()) == [path]
        finally:
            signals.after_chunk.disconnect(world.committed)

        (outcome,) = operations.outcomes(execution.id)
        assert tagged("written") == kept
        assert execution.context.get("sum", 0) == sum(kept)
        assert [(skip.phase, skip.line) for skip in outcome.skips] == skips

        processed = [item.number for item in items if item.fate in ("good", "filter")]
        assert tagged("processed") == [n for n in processed if n % 2 and "database" in effects]
        in_context = [n for n in processed if n % 3 and "context" in effects]
        assert outcome.context.get("processed", []) == in_context

        skipped = Counter(phase for phase, _ in skips)
        assert (outcome.record_count, outcome.write_count) == (len(items), len(kept))
        assert [getattr(outcome, f"{p}_skip_count") for p in PHASES] == [skipped[p] for p in PHASES]
        for row in [outcome, *get_repository().steps_named(execution.instance.id, "load")]:
            dropped = row.filter_count + row.process_skip_count + row.write_skip_count
            assert row.read_count == row.write_count + dropped

    def complete(self, job, path, world, runs):
        for size, crash in runs:
            world.prepare(*crash)
            try:
                execution = testing.run(job, path=str(path), size=size)
            except KeyError:
                assert world.countdown == 0
                continue
            if execution.status == "COMPLETED":
                return execution
            assert world.countdown == 0, execution.exit_message
        raise AssertionError("The job did not complete.")
