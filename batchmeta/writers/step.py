"""`StepWrites`: what a step tells its writers, and what they keep from chunk to chunk."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from batchmeta.results.notes import NOTICES, READ_ONLY, WAYS
from batchmeta.tables.header import Header
from batchmeta.tables.read_cells import ReadCells
from batchmeta.tables.skip_export import with_carried_options
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.tables.table import Table
from batchmeta.utils import text
from batchmeta.utils.context_variables import set_to
from batchmeta.writers.blind_inserts import BlindInserts
from batchmeta.writers.inference import Inference
from batchmeta.writers.journal_entry import JournalEntry
from batchmeta.writers.key_log import KeyLog

NOTICES_PER_TOPIC = 10
NOTICE_LENGTH = 500
HIGHEST_ID = "highest_id"

_current: ContextVar["StepWrites"] = ContextVar("batchmeta_step_writes")


@dataclass
class StepWrites:
    """The engine passes it to a writer that it calls itself.

    A job's own function is given only items, and may call a `ModelWriter`, to which the table's
    options must still apply. `as_current` and `current` exist for that case alone.
    """

    notes: dict[str, Any] = field(default_factory=dict)
    """Stored with each checkpoint, and given back to a restart."""
    room: Counter[str] = field(default_factory=Counter)
    """In a preview: how many more changes of each action to describe."""
    table: Table | None = None
    """The table that the step reads, whose options apply to its writers."""
    reads_table: bool = False
    """Whether the items come from a table's rows, even if a processor has copied those."""
    cells: ReadCells | None = None
    """The cells of those rows, where job code may have put strings of its own beside them."""
    inference: Inference = field(default_factory=Inference)
    """Finds what the file shows about ambiguous cells."""
    reads_quotes: bool = False
    """Whether the rows may come from text in which a quote joins lines."""
    header: Callable[[], Header | None] = lambda: None
    """Gives the header of the step's file, if its reader has one."""
    expects_point: Callable[[], bool] = lambda: False
    """Says whether the step's file has decimal points unless its cells show otherwise."""
    lines: Sequence[int] | None = None
    """The line of each item that is being written, unless job code stands in between."""
    key_log: KeyLog | None = None
    """In a preview: the keys of the earlier chunks."""
    read_ahead: Callable[[], Sequence[Any] | None] | None = None
    """Gives the items of the next call early, for a writer that has to wait for the database."""
    checks_constraints: bool = False
    """Whether the step checks deferred constraints after each write."""
    converted: Any = None
    """What the writer has made of those items."""
    journal: Callable[[Iterable[JournalEntry]], None] | None = None
    """Stores entries in the open transaction."""
    has_written: bool = False
    """Whether an earlier execution of the step has committed items."""
    removal: object = None
    """Of the writer whose missing rows the step removes."""
    blind_inserts: BlindInserts = field(default_factory=BlindInserts)
    """Finds whether the job's own writer would double the rows of a corrected file."""

    @classmethod
    def current(cls) -> "StepWrites":
        """Return the running step's, or an empty one outside a step."""
        return _current.get(None) or cls()

    def as_current(self) -> AbstractContextManager[None]:
        """Have `current` return this within the block."""
        return set_to(_current, self)

    def note_read(self, items: Sequence[Any], *, by_job_code: bool) -> Sequence[Any]:
        """Take note of a chunk's items before job code, if any, sees them. Return those to use."""
        self.reads_table = bool(items) and isinstance(items[0], TableRow)
        if self.reads_table and self.table:
            self.table = with_carried_options(self.table, items)
        self.cells = ReadCells(items) if self.reads_table and by_job_code else None
        return self.cells.items if self.cells else items

    def note_way(self, model: str, reason: str | None) -> None:
        """Record that a model was written in bulk, or else why it was written row by row."""
        ways = self.notes.setdefault(WAYS, {})
        ways[model] = reason or ways.get(model)

    def set_notices(self, topic: str, sentences: Sequence[str]) -> None:
        """Replace what the step has to say on a topic, if there is anything to say."""
        if sentences:
            cleaned = [text.clean(str(sentence), NOTICE_LENGTH) for sentence in sentences]
            self.notes.setdefault(NOTICES, {})[topic] = cleaned

    def add_notice(self, topic: str, sentence: str) -> None:
        """Add to what the step has to say on a topic. Only the first few sentences are kept."""
        sentences = dict.fromkeys([*self.notes.get(NOTICES, {}).get(topic, ()), sentence])
        self.set_notices(topic, [*sentences][:NOTICES_PER_TOPIC])

    def note_highest_id(self, id: int | None) -> None:
        """Record that the input is older than any row with a higher id, which so is not missing."""
        if id is not None:
            self.notes[HIGHEST_ID] = min(id, self.notes.get(HIGHEST_ID, id))

    def note_read_only(self, column: str) -> None:
        """Record that a value in this column was passed over, as the user may not set it."""
        self.notes[READ_ONLY] = sorted({*self.notes.get(READ_ONLY, ()), column})
