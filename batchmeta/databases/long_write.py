"""How a job that holds SQLite's write lock for long talks to other processes.

Meanwhile nobody can store its progress, a lease or a request to stop. So these go through small
files beside the database. On any other database, nothing here has an effect.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from batchmeta import conf
from batchmeta.databases import dialect

ANSWER_SECONDS = 5
"""How long a job that has let go of the lock waits for the request to stop to be stored."""


class Holder(NamedTuple):
    """The job that holds the write lock."""

    job_id: str
    """In hexadecimal."""
    progress: dict[str, Any] | None


def holder() -> Holder | None:
    """Return the job that is in a long write, if it has given a sign of life within a lease."""
    with suppress(OSError, ValueError):
        if (path := _path("writing")) and _age(path) < conf.get().LEASE_SECONDS:
            return Holder(*json.loads(path.read_bytes()))
    return None


@contextmanager
def asking_to_stop(is_meant: Callable[[str], bool]) -> Iterator[None]:
    """Around storing a request to stop: have the holder roll back, if its job's id is meant."""
    found = holder()
    request = _path(f"stop-{found.job_id}") if found and is_meant(found.job_id) else None
    if request:
        request.touch()
    try:
        yield
    finally:
        if request:
            request.unlink(missing_ok=True)


class LongWrite:
    """A context manager around the transaction, for the job that holds the lock."""

    def __init__(self, owner: str) -> None:
        self._job_id = owner.partition(":")[0]
        self._report, self._request = _path("writing"), _path(f"stop-{self._job_id}")

    def __enter__(self) -> "LongWrite":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._report and (found := holder()) and found.job_id == self._job_id:
            self._report.unlink(missing_ok=True)
        give_up = time.monotonic() + ANSWER_SECONDS
        while self.is_asked_to_stop and time.monotonic() < give_up:
            time.sleep(0.02)

    @property
    def is_asked_to_stop(self) -> bool:
        """Whether somebody waits for the lock in order to stop this job."""
        return bool(self._request and self._request.exists())

    def report(self, progress: dict[str, Any] | None) -> None:
        """Tell other processes that the job is alive, and how far it has got."""
        if self._report:
            draft = self._report.with_name(f"{self._report.name}-draft")
            # Windows refuses to replace a file that is being read.
            with suppress(OSError):
                draft.write_text(json.dumps(Holder(self._job_id, progress)))
                draft.replace(self._report)


def _path(name: str) -> Path | None:
    database: Any = dialect()
    if not database.single_writer or database.connection.is_in_memory_db():
        return None
    return Path(f"{database.connection.settings_dict['NAME']}-batchmeta-{name}")


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)
