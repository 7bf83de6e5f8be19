"""`IdSet`: a set of rows' ids that may be too many for memory."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator

from batchmeta.writers.journal_entry import RowId


def temporary_database(owner: object, schema: str) -> sqlite3.Connection:
    """Open a database in a file of which even a killed process leaves no trace."""
    database = sqlite3.connect("", check_same_thread=False)
    weakref.finalize(owner, database.close)
    database.execute(schema)
    return database


class IdSet:
    """Keeps its members on disk, in the order in which they were added."""

    def __init__(self) -> None:
        self._database = temporary_database(self, "CREATE TABLE ids (id UNIQUE)")

    def __len__(self) -> int:
        return int(self._database.execute("SELECT COUNT(*) FROM ids").fetchone()[0])

    def __iter__(self) -> Iterator[RowId]:
        return (id for (id,) in self._database.execute("SELECT id FROM ids"))

    def __contains__(self, id: object) -> bool:
        return bool(self._database.execute("SELECT 1 FROM ids WHERE id = ?", [id]).fetchone())

    def add(self, ids: Iterable[RowId]) -> None:
        """Add those that it lacks."""
        self._database.executemany("INSERT OR IGNORE INTO ids VALUES (?)", zip(ids))

    def discard(self, ids: Iterable[RowId]) -> None:
        """Remove those that it has."""
        self._database.executemany("DELETE FROM ids WHERE id = ?", zip(ids))

    def discard_above(self, highest: int) -> int:
        """Remove the higher ids, and return how many there were."""
        return self._database.execute("DELETE FROM ids WHERE id > ?", [highest]).rowcount

    def keep_only(self, ids: Iterable[RowId]) -> int:
        """Remove all other ids, and return how many there were."""
        database = self._database
        database.execute("CREATE TABLE kept (id UNIQUE)")
        database.executemany("INSERT OR IGNORE INTO kept VALUES (?)", zip(ids))
        count = database.execute("DELETE FROM ids WHERE id NOT IN kept").rowcount
        database.execute("DROP TABLE kept")
        return count

    def newest_first(self, size: int) -> Iterator[list[RowId]]:
        """Yield its members, some at a time. It may be changed in between."""
        query = "SELECT rowid, id FROM ids WHERE rowid < ? ORDER BY rowid DESC LIMIT ?"
        before = 2**63 - 1
        while page := self._database.execute(query, [before, size]).fetchall():
            before = page[-1][0]
            yield [id for _, id in page]
