"""Keeps an output file's committed bytes in its storage, so that any host can resume it.

A storage cannot append. So each chunk's bytes are an object of their own, named after the execution
that wrote them, and the checkpoint says how many of each execution's count.
"""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.base import File as DjangoFile
from django.core.files.storage import storages

from batchmeta.definitions.files import File
from batchmeta.exceptions import OutputError


class RemoteParts:
    """One execution's share of the pieces of `file`. `prefix` is the same for its whole step."""

    def __init__(self, file: File, prefix: str, execution: int) -> None:
        self._file, self._execution = file, execution
        self._storage = storages[file.storage or ""]
        directory = PurePosixPath(file.name).with_name(f"{prefix}parts")
        self._directory = File(str(directory), file.storage)
        self._counts: dict[int, int] = {}
        self._stored_length = 0

    def fetch(self, pieces: Sequence[Sequence[int]], target: IO[bytes]) -> None:
        """Download the pieces that a checkpoint names, and go on after them."""
        self._counts = {execution: count for execution, count in pieces}  # noqa: C416
        for execution, count in pieces:
            for piece in (self._piece(execution, number) for number in range(count)):
                try:
                    with piece.open() as stream:
                        self._stored_length += target.write(stream.read())
                except FileNotFoundError:
                    raise OutputError(f"Cannot resume {self._file}: {piece} is missing.") from None

    def store(self, part: Path) -> list[list[int]]:
        """Upload what the local part has gained, and return what the checkpoint is to name."""
        with part.open("rb") as stream:
            stream.seek(self._stored_length)
            data = stream.read()
        if data:
            number = self._counts.get(self._execution, 0)
            self._put(self._piece(self._execution, number), ContentFile(data))
            self._counts[self._execution] = number + 1
            self._stored_length += len(data)
        return [list(each) for each in self._counts.items()]

    def publish(self, finished: Path) -> None:
        """Upload the finished file, unless a later execution has taken over."""
        present = {piece.base_name for piece in self._directory.listing()[1]}
        is_overtaken = any(int(name.partition(".")[0]) > self._execution for name in present)
        # One that has completed has removed the pieces.
        if is_overtaken or any(f"{execution}.0" not in present for execution in self._counts):
            raise OutputError(f"A later run of its step has taken over {self._file}.")
        with finished.open("rb") as stream:
            self._put(self._file, DjangoFile(stream))

    def remove(self) -> None:
        """Delete the pieces of every execution."""
        for piece in self._directory.listing()[1]:
            self._storage.delete(piece.name)

    def _piece(self, execution: int, number: int) -> File:
        return self._directory.inside(f"{execution}.{number}")

    def _put(self, file: File, content: "DjangoFile[bytes]") -> None:
        # A storage that does not overwrite would choose another name.
        if self._storage.get_available_name(file.name) != file.name:
            self._storage.delete(file.name)
        if (saved := self._storage.save(file.name, content)) != file.name:
            self._storage.delete(saved)
            raise OutputError(f"Cannot write {file}: the storage names it {saved!r} instead.")
