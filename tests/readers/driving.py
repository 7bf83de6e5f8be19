"""Drives a reader as the engine does."""

import json
from itertools import islice

from batchmeta.exceptions import ReadError


def read_all(reader, position=None):
    """Every item, with the `ReadError` in the place of each bad record."""
    results = []
    while True:
        try:
            for item in reader.read(position):
                results.append(item)
        except ReadError as error:
            assert reader.position() != position
            results.append(error)
            position = reader.position()
        else:
            return results


def position_after(reader, count):
    """The position after `count` items, as a checkpoint would give it back."""
    assert len(list(islice(reader.read(None), count))) == count
    position = reader.position()
    reader.close()
    return json.loads(json.dumps(position))
