"""Tells the writers of a chunked step about that step, and keeps their notes."""

import copy
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from batchmeta.readers import Reader
from batchmeta.readers.sources import second_reader
from batchmeta.readers.stream import with_bad_records
from batchmeta.results.notes import WRITER_NOTES
from batchmeta.writers.reporting import StepWrites, step_writes


@contextmanager
def telling_writers(
    reader: Reader[Any], checkpoint: Mapping[str, Any], room: Counter[str]
) -> Iterator[StepWrites]:
    """Enter this before the reader has read anything."""
    writes = StepWrites(copy.deepcopy(checkpoint.get(WRITER_NOTES, {})), room)
    if second := second_reader(reader):
        writes.read_again = lambda: _rows(second)
    token = step_writes.set(writes)
    try:
        yield writes
    finally:
        step_writes.reset(token)


def _rows(reader: Any) -> Iterator[Mapping[str, Any]]:
    with closing(reader):
        yield from (each for each in with_bad_records(reader, None) if isinstance(each, Mapping))
