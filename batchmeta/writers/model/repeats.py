"""Gives a preview the result of a key that an earlier chunk had, though that was rolled back."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, compress, islice, product, repeat

from django.db import IntegrityError

from batchmeta.tables.item_columns import joined_texts, pick
from batchmeta.writers.key_log import KeyLog, appearance, written_keys
from batchmeta.writers.model.lookups import describe, find
from batchmeta.writers.model.refusals import taken
from batchmeta.writers.model.rows import Key, Rows
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.reporting import Tally

NO_BREAK_SPACES = "\u00a0\u202f"
MIXED_SPELLINGS = 8
"""How many mixtures of plain and no-break spaces to look for, which is all for three spaces."""


class Repeats:
    """The keys of some rows: the writer's key or, without one, each unique key that they give."""

    def __init__(self, target: Target, log: KeyLog, rows: Rows) -> None:
        self._target, self._log, self._rows = target, log, rows
        self._keys: dict[tuple[Field, ...], list[Key | None]] = {target.key: rows.keys(target)}
        if not target.key:
            uniques = (each for each in target.constraints.keys if rows.has_all(each.fields))
            self._keys = {u.fields: rows.tuples(u.fields, u.nulls_match) for u in uniques}
        self._spelled = {fields: self._spell(fields) for fields in self._keys}
        self._checksums = [0] * len(rows)
        if target.skip_unchanged:
            texts = (map(str, column) for column in rows.columns.values())
            self._checksums = [*map(hash, zip(*texts, strict=True))]

    def write(
        self, write: Callable[[Rows, Tally], None], tally: Tally, lines: Sequence[int] | None
    ) -> None:
        """Have `write` write the rows, and put the keys of those that it took in the report."""
        target, rows = self._target, self._rows
        lookalikes = {fields: self._stored_lookalikes(fields) for fields in self._keys}
        repeated = self._repeated()
        if repeated and not (target.updates or target.on_conflict):
            for place, (key, _) in sorted(repeated.items()):
                tally.refuse(place, IntegrityError(taken(target, key)))
        elif repeated:
            # They are written to be validated, but the database cannot say what they would change.
            trial = Tally(lambda error: True, tally.retries, Counter())
            write(rows.only(repeated), trial)
            for place, (_, is_same) in sorted(repeated.items()):
                if error := trial.report.refused.get(place):
                    tally.refuse(place, error)
                elif not target.updates or (target.skip_unchanged and is_same):
                    tally.count(unchanged_count=1)
                else:
                    tally.count(updated_count=1)
        write(rows.without(repeated), tally)
        label, updates, refused = target.meta.label, target.updates, tally.report.refused
        for fields, spelled in self._spelled.items():
            at = pick(lines, rows.places) if lines else [None] * len(rows)
            alike = map(lookalikes[fields].__contains__, rows.places)
            columns = repeat(label), spelled, at, self._checksums, repeat(updates), alike
            pairs = zip(rows.places, written_keys(*columns), strict=True)
            keyed = compress(pairs, spelled)
            tally.report.keys += [pair for pair in keyed if pair[0] not in refused]

    def _spell(self, fields: tuple[Field, ...]) -> list[str]:
        own = [field not in self._target.scope.values for field in fields]
        shown = [at for at, is_own in enumerate(own) if is_own or not any(own)]
        named = [fields[at] for at in shown]
        # Filling in one description is several times quicker than describing each key.
        spell = describe(named, [f"{{{at}}}" for at in shown]).format
        return [
            "" if not key else describe(named, pick(key, shown)) if None in key else spell(*key)
            for key in self._keys[fields]
        ]

    def _repeated(self) -> dict[int, tuple[str, bool]]:
        """Return by place each key that an earlier chunk had, and whether with the same values."""
        repeated, spans_tables = {}, self._target.spans_tables
        for spelled in self._spelled.values():
            last = self._log.checksums(self._target.meta.label, spelled)
            if not (last or spans_tables):
                continue
            for place, key, own in zip(self._rows.places, spelled, self._checksums, strict=True):
                if key in last:
                    repeated[place], last[key] = (key, last[key] == own), own
                elif key and spans_tables:
                    last[key] = own  # A preview stores no such row, even for its own chunk.
        return repeated

    def _stored_lookalikes(self, fields: tuple[Field, ...]) -> set[int]:
        """Return the places of the rows whose key is not stored, though one that looks so is."""
        parts = [*chain.from_iterable(filter(None, self._keys[fields]))]
        if not _has_other_spellings(joined_texts(parts)):
            return set()
        target, keys = self._target, dict(zip(self._rows.places, self._keys[fields], strict=True))
        # A related row that is named by a natural key has no id yet, so any will do.
        at = [i for i, f in enumerate(fields) if not f.is_relation or f in target.scope.values]
        others = {}
        for place, key in keys.items():
            if key and any(map(_has_other_spellings, key)):
                own = tuple(key[index] for index in at)
                others[place] = own, {*product(*map(_spellings, own))} - {own}
        if not (at and others):
            return set()
        objects, lookups = target.stored(for_instances=False), [fields[index] for index in at]
        found = find(objects, lookups, set().union(*(each for _, each in others.values())))
        suspects = {place: own for place, (own, each) in others.items() if found.keys() & each}
        stored = find(objects, lookups, set(suspects.values()))
        return {place for place, own in suspects.items() if own not in stored}


def _has_other_spellings(part: object) -> bool:
    return isinstance(part, str) and (" " in part or not part.isascii())


def _spellings(part: object) -> set[object]:
    """Return the likely spellings that look as this part of a key does, for an index to find."""
    if not (isinstance(part, str) and _has_other_spellings(part)):
        return {part}
    first, *words = (plain := appearance(part)).split(" ")
    mixtures = islice(product(" \u00a0", repeat=len(words)), MIXED_SPELLINGS)
    texts = {first + "".join(map(str.__add__, spaces, words)) for spaces in mixtures}
    texts |= {part, *(plain.replace(" ", space) for space in NO_BREAK_SPACES)}
    decomposed = {unicodedata.normalize("NFD", text) for text in texts}
    return {*texts, *decomposed, unicodedata.normalize("NFC", part)}
