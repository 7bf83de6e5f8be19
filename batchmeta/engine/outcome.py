"""What a step has come to, over all executions of its instance."""

import csv
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO, overload

from batchmeta.repository import JobRepository
from batchmeta.repository.records import Counters, Skipped, StepRecord
from batchmeta.utils.spreadsheet import escape_formula

EXPLANATION = ("_source", "_line", "_phase", "_error")


class Skips:
    """The items that some step rows skipped, read from history as they are needed."""

    def __init__(self, repository: JobRepository, steps: Sequence[StepRecord]) -> None:
        self._repository = repository
        self._steps = steps

    def __len__(self) -> int:
        return sum(step.skip_count for step in self._steps)

    def __iter__(self) -> Iterator[Skipped]:
        return self._repository.skips([step.id for step in self._steps if step.skip_count])

    def __repr__(self) -> str:
        return f"<Skips: {len(self):,}>"

    @overload
    def __getitem__(self, index: int) -> Skipped: ...
    @overload
    def __getitem__(self, index: slice) -> list[Skipped]: ...
    def __getitem__(self, index: int | slice) -> Skipped | list[Skipped]:
        if isinstance(index, slice):
            return list(islice(self, *index.indices(len(self))))
        return next(islice(self, range(len(self))[index], None))

    def rows(self) -> Iterator[list[str]]:
        """Yield a header, then each item in its own columns, followed by where and why."""
        columns = list({name: None for skip in self for name in _cells(skip.item)})
        yield [*map(escape_formula, columns), *EXPLANATION]
        for skip in self:
            cells = _cells(skip.item)
            row = [*map(cells.get, columns), skip.source, skip.line, skip.phase, skip.error]
            yield [escape_formula(_text(cell)) for cell in row]

    def write_csv(self, file: TextIO | str | os.PathLike[str]) -> None:
        """Export the items to an open text file or a path, to be corrected and imported again."""
        if isinstance(file, str | os.PathLike):
            with Path(file).open("w", newline="", encoding="utf-8") as opened:
                self.write_csv(opened)
        else:
            csv.writer(file).writerows(self.rows())


def _cells(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        return {} if item is None else {"_item": item}
    # An export that is imported again brings the old explanation with it.
    return {name: value for name, value in item.items() if name not in EXPLANATION}


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True, kw_only=True)
class StepOutcome(Counters):
    name: str
    status: str
    exit_code: str
    context: dict[str, Any]
    skips: Skips
    partitions: dict[str, "StepOutcome"]
    """Of a partitioned step: the outcome of each partition's last step, by key."""

    @classmethod
    def of(
        cls,
        name: str,
        rows: Sequence[StepRecord],
        repository: JobRepository,
        parts: Sequence[StepRecord] = (),
    ) -> "StepOutcome":
        """Sum up the rows of one pass through a step, oldest first, or those of its partitions."""
        by_name: dict[str, list[StepRecord]] = defaultdict(list)
        for part in parts:
            by_name[part.name].append(part)
        last = {str(part.partition).rpartition(":")[2]: part.name for part in parts}
        return cls(
            name=name,
            status=rows[-1].status,
            exit_code=rows[-1].exit_code,
            context=rows[-1].context,
            skips=Skips(repository, parts or rows),
            partitions={key: cls.of(n, by_name[n], repository) for key, n in last.items()},
            **Counters.total(parts or rows).counts(),
        )
