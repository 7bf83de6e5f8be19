"""`Missing`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Missing:
    """What to do with the rows in scope that the input does not have: `set` values, or `delete`.

    `limit` is a share of the rows in scope, such as 0.1, or a count, such as 50. If more are
    missing, the step fails with `TooManyMissing` and removes none.
    """

    set: Mapping[str, Any] | None = None
    delete: bool = False
    limit: float | int = 0.1

    def __post_init__(self) -> None:
        if bool(self.set) == self.delete or not isinstance(self.set, Mapping | None):
            raise ValueError('Missing takes either set={"active": False} or delete=True.')
        is_share = type(self.limit) is float and 0 <= self.limit <= 1
        if not (is_share or (type(self.limit) is int and self.limit >= 0)):
            raise ValueError(
                f"limit= takes a share from 0.0 to 1.0, or a whole number, not {self.limit!r}."
            )

    def most(self, in_scope: int) -> int:
        """Return how many of that many rows may be missing."""
        # Rounded first, since 0.29 * 100 is less than 29.
        return self.limit if isinstance(self.limit, int) else int(round(self.limit * in_scope, 6))
