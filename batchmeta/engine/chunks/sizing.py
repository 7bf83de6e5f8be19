"""How many records the next chunk of a step gets, if the job has not said."""

import math

FIRST_SIZE = 1000
LARGEST_SIZE = 100_000
AIM_SECONDS = 0.25
LATE_SECONDS = 0.5
"""A chunk that has run for this long takes no further piece."""
GROWTH = 4
FIXED_COST_SHARE = 0.25
"""Of a chunk that is made smaller than the first, the most that its fixed cost may take."""
PROBE_EVERY = 10


class ChunkSizer:
    """Moves `size` towards chunks of a quarter of a second: up by steps, and down at once."""

    def __init__(self, most: int = LARGEST_SIZE) -> None:
        self.size = FIRST_SIZE
        self._most = most
        self._fixed_cost = 0.0
        """The seconds that a chunk takes whatever its size, as for one call of a slow API."""
        self._reference: tuple[int, float] | None = None
        self._alike = 0
        """How many chunks since the reference have had about its size."""

    def stop_growing(self) -> None:
        """Make no chunk larger than the first from now on."""
        self._most = FIRST_SIZE
        self.size = min(self.size, FIRST_SIZE)

    def note(self, records: int, seconds: float) -> None:
        """Set the next size, from how long a chunk of so many records took."""
        self._estimate_fixed_cost(records, seconds)
        rate = records / max(seconds, 1e-6)
        if rate * LATE_SECONDS >= FIRST_SIZE:
            wanted = max(int(rate * AIM_SECONDS / FIRST_SIZE), 1) * FIRST_SIZE
        else:
            aim = max(AIM_SECONDS, self._fixed_cost / FIXED_COST_SHARE)
            # Only a chunk of another size shows whether small ones are any quicker.
            probe = 2 * records if self._alike >= PROBE_EVERY else 0
            wanted = min(max(math.ceil(rate * aim), probe), FIRST_SIZE)
        self.size = min(wanted, self.size * GROWTH, self._most)

    def _estimate_fixed_cost(self, records: int, seconds: float) -> None:
        """Draw a line through two chunks of clearly different sizes, and follow it to zero."""
        if self._reference:
            (few, short), (many, long) = sorted([self._reference, (records, seconds)])
            if many < few * 1.5:
                self._alike += 1
                return
            at_zero = (short * many - long * few) / (many - few)
            # If the smaller one took clearly longer, the records have changed in between.
            self._fixed_cost = min(max(at_zero, 0), long) if short < long * 1.25 else 0
        self._reference, self._alike = (records, seconds), 0
