"""Rewrites the spellings of cron that cronsim lacks, and refuses the steps that it would ignore."""

import re
from dataclasses import dataclass

NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
TERM = re.compile(r"(?P<span>\*|(?P<start>\w+)(?:-(?P<end>\w+))?)(?:/(?P<step>\d+))?", re.ASCII)


@dataclass(frozen=True)
class Field:
    """One position of an expression."""

    unit: str
    values: range
    names: str = ""
    """Of its values, in order."""
    highest: int = 0
    """A number past `values` that stands for the first of them, as 7 does for Sunday."""

    def rewrite(self, term: str, *, strict: bool) -> str:
        """Return one term of a list as cronsim reads it. What is malformed is left to cronsim."""
        if not (match := TERM.fullmatch(term)):
            return term
        size, step = len(self.values), int(match["step"] or 1)
        start = self._number(match["start"]) if match["start"] else self.values[0]
        end = self._number(match["end"]) if match["end"] else self.highest or self.values[-1]
        if start is None or end is None or not step:
            return term
        wraps = end < start
        count = (end - start) % size + 1 if wraps else min(end - start + 1, size)
        # A step of the field's whole size does what it says: `*/60` is once an hour.
        if step > count and step != size:
            if strict:
                raise ValueError(
                    f"The step in {term} is longer than its range of {count} {self.unit}(s), so "
                    f"only the first would tick. Use a step of up to {count}, or list the times"
                )
            return f"{match['span']}/{size}"
        if not wraps:
            return term
        places = range(start - self.values[0], start - self.values[0] + count, step)
        return ",".join(str(self.values[place % size]) for place in places)

    def _number(self, text: str) -> int | None:
        if text in (names := self.names.split()):
            return self.values[names.index(text)]
        fits = text.isdigit() and self.values[0] <= int(text) <= (self.highest or self.values[-1])
        return int(text) if fits else None


FIELDS = (
    Field("second", range(60)),
    Field("minute", range(60)),
    Field("hour", range(24)),
    Field("day", range(1, 32)),
    Field("month", range(1, 13), "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"),
    Field("weekday", range(7), "SUN MON TUE WED THU FRI SAT", highest=7),
)


def standard(expression: str, *, strict: bool = True) -> str:
    """Return an expression with no nickname and no range that wraps, or raise `ValueError`.

    Unless `strict`, a step past its range is replaced by one that has the same ticks.
    """
    parts = NICKNAMES.get(expression.strip().lower(), expression).upper().split()
    if len(parts) not in (5, 6):
        raise ValueError(
            f"Give five fields, six with the seconds first, or one of {', '.join(NICKNAMES)}"
        )
    return " ".join(
        ",".join(field.rewrite(term, strict=strict) for term in part.split(","))
        for field, part in zip(FIELDS[-len(parts) :], parts, strict=True)
    )
