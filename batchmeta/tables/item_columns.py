"""`ItemColumns`: dicts with the same keys, kept as one list for each key."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, repeat
from operator import iadd, itemgetter
from typing import Any, Self, overload

from batchmeta.tables.spreadsheet import TableRow

SEPARATOR, NULL = "\x1f", "\x1e"


@dataclass(frozen=True, eq=False)
class JoinedColumns(Sequence[Sequence[str | None]]):
    """Columns of text that are kept as one text for each row, until a column is asked for."""

    rows: Sequence[str]
    """Each has `SEPARATOR` between its cells, and `NULL` for None. No cell has either."""
    width: int

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, index: Any) -> Any:
        return self._columns[index]

    @cached_property
    def _columns(self) -> list[Sequence[str | None]]:
        text = SEPARATOR.join(self.rows)
        cells: Sequence[str | None] = text.split(SEPARATOR) if self.rows else []
        if NULL in text:
            cells = [None if cell == NULL else cell for cell in cells]
        return [cells[start :: self.width] for start in range(self.width)]


@dataclass(frozen=True, eq=False)
class ItemColumns(Sequence[dict[str, Any]]):
    """A sequence of dicts that are built only when they are asked for, and anew each time.

    Whoever is given the columns must not change them.
    """

    keys: tuple[str, ...]
    columns: Sequence[Sequence[Any]]
    """The values of each key. Without a key, there is no telling how many items there are."""
    kind: type[dict[str, Any]] = dict
    """The class of the items."""
    is_text: bool = False
    """Whether every value is known to be a `str`."""

    @classmethod
    def of(cls, items: Sequence[Any]) -> Self | None:
        """Return the items as columns, or None unless they are dicts with the same keys."""
        if isinstance(items, cls):
            return items
        kinds = set(map(type, items))
        if kinds not in ({dict}, {TableRow}) or not (keys := tuple(items[0])):
            return None
        # Not by `itemgetter` alone, since a `TableRow` also answers to keys that it lacks.
        if [*chain.from_iterable(items)] != [*keys] * len(items):
            return None
        values = [*chain.from_iterable(map(dict.values, items))]
        return cls(keys, [values[start :: len(keys)] for start in range(len(keys))], kinds.pop())

    def __len__(self) -> int:
        columns = self.columns
        return len(columns.rows if isinstance(columns, JoinedColumns) else columns[0])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        kind: Any = self.kind
        return map(kind, map(zip, repeat(self.keys), zip(*self.columns, strict=True)))

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> dict[str, Any] | Self:
        if isinstance(index, slice):
            return self.narrowed(itemgetter(index))
        if isinstance(columns := self.columns, JoinedColumns):
            columns, index = replace(columns, rows=[columns.rows[index]]), 0
        return self.kind(zip(self.keys, [column[index] for column in columns], strict=True))

    def narrowed(self, take: Callable[[Sequence[Any]], Sequence[Any]]) -> Self:
        """Return the items that `take` would choose from a list of them."""
        if isinstance(columns := self.columns, JoinedColumns):
            return replace(self, columns=replace(columns, rows=take(columns.rows)))
        return replace(self, columns=[*map(take, columns)])

    def by_key(self) -> dict[str, Sequence[Any]]:
        """Return each key's values."""
        return dict(zip(self.keys, self.columns, strict=True))


def pick(items: Sequence[Any], places: Sequence[int]) -> Sequence[Any]:
    """Return the items at these places. Columns stay columns."""
    if places == range(len(items)):
        return items
    if isinstance(items, ItemColumns):
        return items.narrowed(lambda values: pick(values, places))
    if isinstance(places, range) and places.step == 1:
        return items[places.start : places.stop]
    return itemgetter(*places)(items) if len(places) > 1 else [items[place] for place in places]


def join(parts: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """Return the items of all the parts: as columns if some part is, and the others fit it."""
    if len(parts) == 1:
        return parts[0]
    if any(isinstance(part, ItemColumns) for part in parts):
        alike = [*filter(None, map(ItemColumns.of, parts))]
        if len(alike) == len(parts) and len({(part.keys, part.kind) for part in alike}) == 1:
            columns = _concatenated([part.columns for part in alike])
            return replace(alike[0], columns=columns, is_text=all(map(_holds_text, alike)))
    return [*chain(*parts)]


def joined_texts(cells: Sequence[Any], separator: str = "") -> str:
    """Join those of the cells that are text, to search a whole column at once."""
    try:
        return separator.join(cells)
    except TypeError:
        has_text = any(issubclass(kind, str) for kind in set(map(type, cells)))
        return separator.join([cell for cell in cells if isinstance(cell, str)] if has_text else ())


def joined_rows(parts: Sequence[str | Iterable[str]], count: int) -> str:
    """Join `count` rows. A part is a text that every row has, or a column with one for each."""
    texts = [part if isinstance(part, str) else "" for part in parts] * count
    for at, part in enumerate(parts):
        if not isinstance(part, str):
            texts[at :: len(parts)] = part
    return "".join(texts)


def _concatenated(parts: Sequence[Any]) -> Sequence[Sequence[Any]]:
    if all(isinstance(part, JoinedColumns) for part in parts):
        return JoinedColumns(reduce(iadd, (part.rows for part in parts), []), len(parts[0]))
    return [reduce(iadd, each, list[Any]()) for each in zip(*parts, strict=True)]


def _holds_text(items: ItemColumns) -> bool:
    if isinstance(items.columns, JoinedColumns):
        return items.is_text
    return items.is_text or set(map(type, chain(*items.columns))) == {str}
