"""Refuses many duplicates with one statement, where the plain way takes two for each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from django.db import IntegrityError

from batchmeta.writers.model import refusals
from batchmeta.writers.model.constraints import UniqueKey
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.statements import Statements
from batchmeta.writers.model.target import Target
from batchmeta.writers.reporting import Tally


class Duplicates(NamedTuple):
    """New rows, with their defaults, whose values are taken in the same unique keys."""

    rows: Rows
    keys: tuple[UniqueKey, ...]

    @classmethod
    def among(cls, rows: Rows, broken: Mapping[int, Sequence[UniqueKey]]) -> list[Self]:
        """Group the rows by the keys that each breaks, which are given by place."""
        groups = defaultdict[tuple[UniqueKey, ...], set[int]](set)
        for place, keys in broken.items():
            groups[tuple(keys)].add(place)
        return [cls(rows.only(places), keys) for keys, places in groups.items()]

    def followers(self, target: Target) -> Sequence[int]:
        """Return the places of the rows after the first, if one key is all that they break."""
        is_simple = len(self.keys) == 1 and not (target.key or target.constraints.has_others)
        return self.rows.places[1:] if is_simple else ()

    def refuse(self, target: Target, statements: Statements, tally: Tally, given: Rows) -> None:
        """Refuse the followers as the first row has been, if the database agrees.

        `given` has their values as the items gave them, which the messages show.
        """
        first, places = tally.report.refused.get(self.rows.places[0]), {*self.followers(target)}
        if not (
            places
            and isinstance(first, IntegrityError)
            and refusals.is_about(target, first, self.keys[0].fields)
            and statements.are_taken(self.rows.only(places), self.keys[0].fields)
        ):
            return
        for place, row in given.only(places).by_place().items():
            error = IntegrityError(*first.args)
            error.__cause__ = first.__cause__
            refusals.reword(target, error, row.values)
            tally.count(rollback_count=1)
            if not tally.retries(error, place):
                tally.refuse(place, error)
