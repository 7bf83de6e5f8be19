"""The files of a job, and its skipped items, as responses that a browser saves."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import IO, Any

from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from batchmeta.engine.history import OUTPUTS
from batchmeta.exceptions import NotFound
from batchmeta.files import SCHEME, File, fingerprint
from batchmeta.reports import contexts
from batchmeta.repository.records import Execution
from batchmeta.tables.xlsx import writing


@dataclass(frozen=True)
class JobFile:
    """A file that was uploaded for a job, or that one of its steps has written."""

    file: File
    is_output: bool = False
    size: int | None = None
    checksum: int | None = None

    @property
    def name(self) -> str:
        """Its name without its directories."""
        return self.file.base_name

    def open(self) -> IO[bytes]:
        """Open it, or raise `NotFound` if it is gone or has been overwritten since."""
        try:
            stream = self.file.open()
        except OSError:
            raise NotFound(f"{self.name} is no longer there, or is on another host.") from None
        # A later job, and maybe somebody else's, may have written to the same place.
        if self.is_output and fingerprint(stream) != {"size": self.size, "checksum": self.checksum}:
            stream.close()
            raise NotFound(f"{self.name} has been replaced since this job wrote it.")
        stream.seek(0)
        return stream

    def response(self) -> FileResponse:
        """Return it as a download, or raise `NotFound`."""
        return FileResponse(self.open(), as_attachment=True, filename=self.name)


def uploads_among(values: Iterable[Any]) -> Iterator[JobFile]:
    """Yield the uploads that stored parameters name. Other files may be somebody else's."""
    for value in values:
        text = value.get("file") if isinstance(value, dict) else value
        if isinstance(text, str) and text.startswith(SCHEME):
            with suppress(ValueError):
                if (file := File.of(text)).upload_directory:
                    yield JobFile(file)


def outputs_of(executions: Sequence[Execution]) -> list[JobFile]:
    """Return the files that the steps of some executions have finished, each as last written."""
    steps = sorted((step for each in executions for step in each.steps), key=lambda step: step.id)
    completed = (step for step in steps if step.status == "COMPLETED")
    noted = chain.from_iterable(contexts.checkpoint(step).get(OUTPUTS, ()) for step in completed)
    found = {}
    for each in noted:
        with suppress(ValueError):  # Its storage may have left the settings.
            found[each["file"]] = JobFile(
                File.of(each["file"]), True, each["size"], each["checksum"]
            )
    return list(found.values())


def files_of(executions: Sequence[Execution]) -> list[JobFile]:
    """Return the uploads of the first of an instance's executions, and the outputs of them all."""
    return [*uploads_among(p.value for p in executions[0].parameters), *outputs_of(executions)]


def numbered(files: Sequence[JobFile], number: int) -> JobFile:
    """Return a file by its number, from 1, or raise `NotFound`."""
    if not 0 < number <= len(files):
        raise NotFound("The job has no such file.")
    return files[number - 1]


def formats() -> list[str]:
    """Return the extensions in which a table can be downloaded here."""
    return ["xlsx", "csv"] if writing.is_available() else ["csv"]


def table_response(rows: Iterable[Sequence[str]], name: str, format: str) -> HttpResponseBase:
    """Return rows of text as a download. A workbook keeps codes such as 007 as they are."""
    if format not in formats():
        raise NotFound("There is no such format.")
    if format == "xlsx":
        writing.write_workbook(rows, stream := TemporaryFile())  # noqa: SIM115
        stream.seek(0)
        return FileResponse(stream, as_attachment=True, filename=f"{name}.xlsx")
    # `writerow` returns what `write` does, so no line is kept.
    lines = map(csv.writer(SimpleNamespace(write=str)).writerow, rows)
    return StreamingHttpResponse(
        chain(["\N{BYTE ORDER MARK}"], lines),  # Without a BOM, Excel garbles accents.
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.csv")},
    )
