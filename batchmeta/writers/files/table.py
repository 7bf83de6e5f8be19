"""What the writers of files with named columns share."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from batchmeta.exceptions import OutputError
from batchmeta.files import File
from batchmeta.tables.export_values import to_json
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.writers.files.parts import PartWriter


class TableWriter(PartWriter):
    """A writer of dicts under one header: `columns`, or else the keys of the first item."""

    def __init__(
        self,
        path: File | str | os.PathLike[str],
        columns: Iterable[str] | None,
        json_columns: Iterable[str],
    ) -> None:
        super().__init__(path)
        for option, names in (("columns", columns), ("json_columns", json_columns)):
            if isinstance(names, str):
                raise TypeError(f"{option}= takes a list of names, not one string.")
        self.columns = list(columns or ())
        self.json_columns = frozenset(json_columns)
        self._header: list[Any] = []

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        header = {"header": self.columns} if self.columns else {}
        return {"json_columns": sorted(self.json_columns)} | header

    def open(self, position: Any | None, *, instance: str, execution: int) -> None:
        super().open(position, instance=instance, execution=execution)
        self._header = list(position.get("header", ())) if position else []

    def position(self) -> dict[str, Any]:
        return super().position() | {"header": self._header}

    def __call__(self, items: Sequence[Any], /) -> None:
        self.write_columns(items)

    def write_columns(self, items: Sequence[Any]) -> None:
        """Append the items, which may be `ItemColumns`. A subclass declares it as a fast path."""
        raise NotImplementedError

    def as_columns(self, items: Sequence[Any]) -> tuple[list[Any], list[Sequence[Any]]]:
        """Return the header, and the items' values under each heading. A missing one is None."""
        alike, header = ItemColumns.of(items), self._header
        for item in items[:1] if alike else items:
            if not isinstance(item, Mapping):
                raise OutputError(f"{type(self).__name__} takes dicts, not {type(item).__name__}.")
            header = header or list(item)
            if not self.columns and (extra := item.keys() - header):
                raise OutputError(
                    f"The header of {self.path}, taken from the first item, lacks "
                    f"{', '.join(sorted(map(repr, extra)))}. Set columns=."
                )
        if unknown := self.json_columns.difference(header):
            raise OutputError(f"json_columns= names {min(unknown)!r}, which {self.path} lacks.")
        if alike:
            # By the items' own class, which may answer to a heading in another spelling.
            by_key, nulls = alike.kind(alike.by_key()), [None] * len(alike)
            columns = [by_key.get(heading, nulls) for heading in header]
        else:
            columns = [[item.get(heading) for item in items] for heading in header]
        with self.spelling_json():
            for index, heading in enumerate(header):
                if heading in self.json_columns:
                    columns[index] = [None if v is None else to_json(v) for v in columns[index]]
        return header, columns

    @contextmanager
    def spelling_json(self) -> Iterator[None]:
        """Report a value that the block cannot spell as JSON."""
        try:
            yield
        except (TypeError, ValueError) as error:
            raise OutputError(f"Cannot write a value to {self.path} as JSON: {error}.") from error
