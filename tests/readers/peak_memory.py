"""Runs `python -m tests.readers.peak_memory FILE...` to read files as a step does.

For each it prints the number of items or the refusal, and the process's peak so far in MB.
"""

import json
import sys
from pathlib import Path

import django

from tests.support.memory import peak_megabytes

if __name__ == "__main__":
    django.setup()
    from batchmeta import Table
    from batchmeta.exceptions import InputError
    from batchmeta.readers import as_reader
    from tests.readers.test_blocks import feed_of

    results = {}
    for path in map(Path, sys.argv[1:]):
        feed, outcome = feed_of(as_reader(Table(path))), 0
        try:
            while not feed.exhausted:
                outcome += feed.take(1000).record_count
        except InputError as error:
            outcome = str(error)
        feed.close()
        results[path.name] = outcome, peak_megabytes()
    print(json.dumps(results))
