"""Keeps an output file's committed bytes in its storage, so that any host can resume it.

A storage cannot append. So each chunk's bytes are an object of their own, named after the execution
that wrote them, and the checkpoint says how many of each execution's count.

Every 16th piece also repeats the 15 before it, every 256th the 255 before it, and so on. So a
restart after 10,000 chunks downloads 10 pieces. In the database, where a piece is quick to fetch
and space is dear, none repeats another.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.core.files.base import File as DjangoFile

from batchmeta import conf
from batchmeta.exceptions import OutputError
from batchmeta.files import File
from batchmeta.logs import logger
from batchmeta.utils import text

MERGE_EVERY = 16


class RemoteParts:
    """One execution's share of the pieces of `file`. `prefix` is the same for its whole step."""

    def __init__(self, file: File, prefix: str, execution: int) -> None:
        self._file, self._prefix, self._execution = file, prefix, execution
        self._directory = file.directory.inside(f"{prefix}parts")
        self._counts: dict[int, int] = {}
        self._offsets = [0]
        """Where in the file each of this execution's chunks begins, and the next one will."""

    def fetch(self, position: Mapping[str, Any], target: IO[bytes]) -> None:
        """Download the bytes that a checkpoint names, and go on after them.

        If they were kept in another storage or another form, the next piece takes them all over.
        """
        source = File.of(position["path"])
        if "pieces" in position:
            earlier = RemoteParts(source, self._prefix, self._execution)
            pieces = [piece for each in position["pieces"] for piece in earlier._covering(*each)]
        else:
            pieces = [source.directory.inside(f"{self._prefix}{position['execution']}.part")]
        ends: dict[File, int] = {}
        for piece in pieces:
            try:
                with piece.open() as stream:
                    shutil.copyfileobj(stream, target)
            except FileNotFoundError:
                raise OutputError(f"Cannot resume {self._file}: {piece} is missing.") from None
            ends[piece] = target.tell()
        if source == self._file and "pieces" in position:
            self._counts = dict(position["pieces"])
            self._offsets = self._own_offsets(ends)

    def _own_offsets(self, ends: Mapping[File, int]) -> list[int]:
        """Go on after this execution's own pieces, which it has if it has rolled a chunk back.

        A later piece can begin only where a fetched one ends, so the other offsets do not matter.
        """
        numbers = range(self._counts.get(self._execution, 0))
        own = [self._piece(self._execution, number) for number in numbers]
        start = max((ends[piece] for piece in ends.keys() - own), default=0)
        return [start, *(ends.get(piece, start) for piece in own)]

    def continues(self, position: Mapping[str, Any]) -> bool:
        """Whether a checkpoint is of this file, or of the same name in another storage."""
        try:
            earlier = File.of(position.get("path", ""))
        except ValueError:
            return False
        return bool(earlier.storage) and earlier.name == self._file.name

    def store(self, part: Path) -> list[list[int]]:
        """Upload what the local part has gained, and return what the checkpoint is to name."""
        if (length := part.stat().st_size) > self._offsets[-1]:
            number = len(self._offsets) - 1
            # A copy, since a storage saves a file from its start.
            with part.open("rb") as stream, TemporaryFile(dir=part.parent) as content:
                stream.seek(self._offsets[self._first_chunk(number)])
                shutil.copyfileobj(stream, content)
                content.seek(0)
                piece = self._piece(self._execution, number)
                piece.store(DjangoFile(content, piece.base_name))
            self._counts[self._execution] = number + 1
            self._offsets.append(length)
        return [list(each) for each in self._counts.items()]

    def publish(self, finished: Path) -> None:
        """Upload the finished file, unless a later execution has taken over."""
        present = {piece.base_name for piece in self._directory.listing()[1]}
        # A piece that is still being uploaded may have a hidden name.
        executions = (int(name.lstrip(".").partition(".")[0]) for name in present)
        is_overtaken = any(execution > self._execution for execution in executions)
        # One that has completed has removed the pieces.
        if is_overtaken or any(f"{execution}.0" not in present for execution in self._counts):
            raise OutputError(f"A later run of its step has taken over {self._file}.")
        with finished.open("rb") as stream:
            self._file.store(DjangoFile(stream, self._file.base_name))

    def remove(self) -> None:
        """Delete the pieces of every execution. The step has completed, so this must not fail."""
        try:
            for piece in self._directory.listing()[1]:
                piece.backend.delete(piece.name)
        except Exception as error:
            logger.warning("%s is left behind: %s", self._directory, text.summarise(error))

    def _piece(self, execution: int, number: int) -> File:
        return self._directory.inside(f"{execution}.{number}")

    def _first_chunk(self, number: int) -> int:
        """Return the first of the chunks that a piece holds. The last has the piece's number."""
        chunks, merges = 1, self._file.storage != conf.DATABASE_STORAGE
        while merges and (number + 1) % (chunks * MERGE_EVERY) == 0:
            chunks *= MERGE_EVERY
        return number + 1 - chunks

    def _covering(self, execution: int, count: int) -> list[File]:
        """Return the fewest pieces that hold an execution's first `count` chunks, in order."""
        pieces = []
        while count:
            pieces.append(self._piece(execution, count - 1))
            count = self._first_chunk(count - 1)
        return pieces[::-1]
