"""`ChunkPlan`: what `run.chunks` was given, and what follows from that."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from batchmeta.definitions.policies import Retry, Skip
from batchmeta.readers import Reader
from batchmeta.readers.file import FileReader, Hints
from batchmeta.results.outcome import StepOutcome
from batchmeta.writers.base import FileWriter, Writer, takes_text
from batchmeta.writers.reporting import is_reporting_writer


@dataclass(frozen=True)
class ChunkPlan:
    """The validated arguments of `run.chunks`."""

    reader: Reader[Any]
    processor: Callable[[Any], Any] | None
    writers: Sequence[Writer]
    chunk_size: int | None
    skip: Skip | None
    retry: Retry | None
    throttle: float | Callable[[], object] | None
    exit_code: Callable[[StepOutcome], str | None] | None
    atomic: bool = False

    def __post_init__(self) -> None:
        if not (
            self.chunk_size is None or (isinstance(self.chunk_size, int) and self.chunk_size > 0)
        ):
            raise ValueError(f"chunk_size must be at least 1, not {self.chunk_size!r}.")
        for writer in self.writers:
            require_plain_callable(writer, "A writer")
        if self.processor is not None:
            require_plain_callable(self.processor, "A processor")
        for policy, kind in ((self.skip, Skip), (self.retry, Retry)):
            if not (policy is None or isinstance(policy, kind)):
                raise TypeError(f"Expected {kind.__name__}(...), not {policy!r}.")
        if not (callable(self.throttle) or isinstance(self.throttle, int | float | None)):
            raise TypeError(f"throttle= takes seconds or a callable, not {self.throttle!r}.")
        if self.atomic and self.throttle:
            raise ValueError("throttle= cannot go with atomic=True: it would pause holding locks.")

    @property
    def hints(self) -> Hints:
        """What the writers know about a table's rows, unless a processor stands between."""
        writers = [*filter(is_reporting_writer, self.writers)]
        if self.processor:
            return Hints()
        if not writers:
            return Hints(takes_text=bool(self.writers) and all(map(takes_text, self.writers)))
        return Hints(
            fields=tuple(name for writer in writers for name in writer.field_names),
            null_values=frozenset.intersection(*(writer.null_values for writer in writers)),
        )

    @property
    def has_job_code(self) -> bool:
        """Whether the job's own code may stand between the reader and a `ModelWriter`."""
        others = (writer for writer in self.writers if not isinstance(writer, FileWriter))
        return any(self.processor or not is_reporting_writer(writer) for writer in others)

    @property
    def has_own_writer(self) -> bool:
        """Whether a writer is the job's own, of which it is unknown how many items it can take."""
        return not all(is_reporting_writer(writer) or _is_ours(writer) for writer in self.writers)

    @property
    def runs_code_for_each_item(self) -> bool:
        """Whether a processor or a `save()` sees each item, and so may turn slow at any."""
        saving = (getattr(writer, "runs_site_code", False) for writer in self.writers)
        return bool(self.processor) or any(saving)

    @property
    def links_items(self) -> bool:
        """Whether an item may need a later one, so that it matters where a chunk ends."""
        return any(writer.links_items for writer in filter(is_reporting_writer, self.writers))

    @property
    def only_writes_files(self) -> bool:
        """Whether the chunk's transaction has nothing to store but its checkpoint."""
        return not self.processor and all(isinstance(each, FileWriter) for each in self.writers)

    @property
    def reads_local_file(self) -> bool:
        """Whether reading is quick and has no effects. A stored file is downloaded as it opens."""
        return isinstance(self.reader, FileReader) and _is_ours(self.reader)


def require_plain_callable(function: object, role: str) -> None:
    """Refuse what would return without doing its work, which would then be counted as done."""
    if not callable(function):
        raise TypeError(f"{role} must be callable, not {function!r}.")
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise TypeError(f"{role} cannot be `async def` or a generator: nothing would run it.")


def _is_ours(part: object) -> bool:
    return type(part).__module__.startswith("batchmeta.")
