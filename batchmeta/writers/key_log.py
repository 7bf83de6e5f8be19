"""`KeyLog`: the keys that a preview has written, which the database forgets after each chunk."""

import re
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import attrgetter, mod
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from batchmeta.writers.id_set import temporary_database

EXAMPLES = 10
KEYS_PER_QUERY = 10_000
SLOTS = 2**22
INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


def appearance(text: str) -> str:
    """Return one spelling for texts that differ only by Unicode form or the kind of a space."""
    text = unicodedata.normalize("NFKC", text)
    return text if text.isprintable() else INVISIBLE.sub("", text)


class WrittenKey(NamedTuple):
    """The key of a row that was written."""

    model: str
    key: str
    """As a message spells it, such as: sku “A”."""
    line: int | None
    checksum: int
    """Of the row's values, if the writer tells an unchanged row from an updated one."""
    replaces: bool
    """Whether the row takes the place of an earlier one with its key."""
    stored_lookalike: bool
    """Whether a stored row has a key that only looks the same."""


def written_keys(*columns: Iterable[Any]) -> Iterator[WrittenKey]:
    """Return a `WrittenKey` for each row of its fields' columns, with no call in Python."""
    return map(tuple.__new__, repeat(WrittenKey), zip(*columns, strict=False))


class KeyLog:
    """Finds keys that repeat or look alike. They are kept on disk, so memory does not grow."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._examples: dict[str, list[str]] = defaultdict(list)
        self._taken = bytearray()
        """Marks each key's hash, so that most new keys need no query. Its size is fixed."""

    def checksums(self, model: str, keys: Sequence[str]) -> dict[str, int]:
        """Return the checksum of the last row with each of these keys, where there was one."""
        alike = self._alike(model, _appearances(keys))
        return {key: checksum for key, _line, checksum in alike}

    def add(self, written: Sequence[WrittenKey]) -> None:
        """Take in the keys of one chunk, in the order of its rows."""
        models = dict.fromkeys(map(attrgetter("model"), written))
        for model in models:
            own = written if len(models) == 1 else [each for each in written if each.model == model]
            keys = [*map(attrgetter("key"), own)]
            looks = _appearances(keys)
            lines = self._first_lines(model, own, looks)
            self._taken = self._taken or bytearray(SLOTS)
            for slot in _slots(looks):
                self._taken[slot] = True
            rows = zip(repeat(model), looks, keys, lines, map(attrgetter("checksum"), own))
            self._database.executemany("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", rows)

    def _first_lines(
        self, model: str, written: Sequence[WrittenKey], looks: Sequence[str]
    ) -> Iterable[int | None]:
        """Note the keys that repeat or look alike. Return the line on which each first came."""
        lines: dict[str, dict[str, int | None]] = {}
        for key, line, _checksum in self._alike(model, looks):
            lines.setdefault(appearance(key), {})[key] = line
        are_new = not lines and len(set(looks)) == len(looks)
        if are_new and not any(map(attrgetter("stored_lookalike"), written)):
            return map(attrgetter("line"), written)
        first = []
        for look, each in zip(looks, written, strict=True):
            spellings = lines.setdefault(look, {})
            if spellings or each.stored_lookalike:
                self._note(each, spellings)
            first.append(spellings.setdefault(each.key, each.line))
        return first

    def notices(self) -> list[str]:
        """Return a sentence for each of the first findings, and a count of the others."""
        others = {
            "repeat": _("More lines that repeat a key: %(count)s."),
            "lookalike": _("More keys that only look like another: %(count)s."),
        }
        sentences = []
        for kind, examples in self._examples.items():
            more = self._counts[kind] - len(examples)
            sentences += [*examples, *[others[kind] % {"count": f"{more:,}"}] * bool(more)]
        return sentences

    def _note(self, written: WrittenKey, earlier: dict[str, int | None]) -> None:
        kind = "repeat" if written.key in earlier else "lookalike"
        self._counts[kind] += 1
        if self._counts[kind] > EXAMPLES:
            return
        first = earlier.get(written.key, next(iter(earlier.values()), None))
        rows = _("Lines %(first)s and %(line)s") if first and written.line else _("Two rows")
        if kind == "repeat" and written.replaces:
            sentence = _("%(rows)s have the same %(key)s. The later one replaces the earlier one.")
        elif kind == "repeat":
            sentence = _("%(rows)s have the same %(key)s. The later one is left out.")
        elif earlier:
            sentence = _(
                "%(rows)s seem to have the same %(key)s, but differ by a no-break space or in the "
                "Unicode form of a character. If they are one row, type the key again in both."
            )
        else:
            rows = _("Line %(line)s") if written.line else _("A row")
            sentence = _(
                "%(rows)s would add %(key)s, which differs from a stored one only by a no-break "
                "space or in the Unicode form of a character. If they are one row, copy its key."
            )
        rows %= {"first": first, "line": written.line}
        self._examples[kind].append(sentence % {"rows": rows, "key": written.key[:200]})

    def _alike(self, model: str, all_looks: Sequence[str]) -> Iterator[tuple[str, int | None, int]]:
        taken = self._taken
        likely = [*compress(all_looks, map(taken.__getitem__, _slots(all_looks)))] if taken else []
        for start in range(0, len(likely), KEYS_PER_QUERY):
            looks = likely[start : start + KEYS_PER_QUERY]
            yield from self._database.execute(
                "SELECT key, line, checksum FROM keys "
                f"WHERE model = ? AND looks IN ({', '.join('?' * len(looks))})",
                [model, *looks],
            )

    @cached_property
    def _database(self) -> sqlite3.Connection:
        return temporary_database(
            self,
            "CREATE TABLE keys (model, looks, key, line, checksum, "
            "PRIMARY KEY (model, looks, key)) WITHOUT ROWID",
        )


def _appearances(keys: Sequence[str]) -> Sequence[str]:
    joined = " ".join(keys)
    return keys if appearance(joined) == joined else [*map(appearance, keys)]


def _slots(looks: Iterable[str]) -> Iterator[int]:
    return map(mod, map(hash, looks), repeat(SLOTS))
