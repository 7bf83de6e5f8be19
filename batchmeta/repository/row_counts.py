"""The counts of created, updated, unchanged and missing rows, for which Spring has no column.

They are kept in the step's context, as one text that can be found without decoding the rest. The
text names its step's row, because a restart copies the context to a row that counts from zero.
"""

import re

from batchmeta.repository import contexts
from batchmeta.results.counters import IN_CONTEXT, Counters

KEY = "row_counts"
MARKER = f'"{contexts.OURS}{KEY}":'
MAX_LENGTH = 190
ENTRY = re.compile(
    rf'{MARKER}"step (\d+): (\d+) created, (\d+) updated, (\d+) unchanged(?:, (\d+) missing)?"'
)


def entry(step_id: int, counters: Counters) -> dict[str, str]:
    """Return what the counts add to a step's checkpoint."""
    if not (any(counts := counters.row_counts().values()) or counters.missing_count):
        return {}
    text = "step {}: {} created, {} updated, {} unchanged".format(step_id, *counts)
    return {KEY: f"{text}, {counters.missing_count} missing" if counters.missing_count else text}


def read(step_id: int, stored_context: str) -> dict[str, int]:
    """Return the counts of a step's row by name."""
    match = ENTRY.search(stored_context)
    if not (match and int(match[1]) == step_id):
        return dict.fromkeys(IN_CONTEXT, 0)
    return dict(zip(IN_CONTEXT, map(int, match.groups("0")[1:]), strict=True))
