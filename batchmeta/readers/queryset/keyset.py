"""A queryset's ordering as a total order, and the filter that continues it after a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.db import connections
from django.db.models import AutoField, F, JSONField, Model, OrderBy, Q, QuerySet
from django.db.models.constants import LOOKUP_SEP
from django.db.models.expressions import Col
from django.db.models.sql import Query

from batchmeta.exceptions import InputError


@dataclass(frozen=True)
class Term:
    """One column of the key, selected under `alias`."""

    alias: str
    descending: bool
    nullable: bool
    nulls_last: bool

    def equal(self, value: Any) -> Q:
        """Return the filter for the rows that have this value."""
        return Q((f"{self.alias}__isnull", True)) if value is None else Q((self.alias, value))

    def beyond(self, value: Any) -> Iterator[Q]:
        """Yield the filters for the rows that sort after this value, in their order."""
        if value is not None:
            yield Q((f"{self.alias}__{'lt' if self.descending else 'gt'}", value))
        if self.nullable and self.nulls_last == (value is not None):
            yield Q((f"{self.alias}__isnull", self.nulls_last))


class Keyset:
    """A queryset's ordering, to which the primary key is added."""

    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        if reason := _obstacle(queryset):
            raise unpageable(queryset, reason)
        ordering = _ordering(queryset)
        self.signature = ",".join(map(_describe, ordering))
        self.terms: list[Term] = []
        nulls_largest = connections[queryset.db].features.nulls_order_largest
        self._sorted_by: dict[str, Any] = {}
        self._order_by, columns = [], []
        for index, order in enumerate(ordering):
            alias = f"batchmeta_key_{index}"
            self._sorted_by[alias] = order.expression
            queryset = queryset.annotate(**{alias: order.expression})
            column = queryset.query.annotations[alias]
            if isinstance(column.output_field, JSONField):
                raise unpageable(queryset, "it is ordered by JSON. Cast that to a plain type")
            by_default = not order.nulls_first and nulls_largest != order.descending
            nullable = not _is_own_required_column(queryset.query, column)
            self.terms.append(
                Term(alias, order.descending, nullable, order.nulls_last or by_default)
            )
            columns.append(_sorted_columns(column, self.terms[-1]))
            self._order_by.append(
                OrderBy(F(alias), order.descending, order.nulls_first, order.nulls_last)
            )
        self.columns = ", ".join(columns)
        """What `signature` leaves out: the columns behind an expression, and where NULL sorts."""
        query = queryset.query
        if any(_is_to_many(query, each) for each in (*query.select, *query.annotations.values())):
            raise unpageable(queryset, "it selects or orders by a relation with many rows")
        pk, first = queryset.model._meta.pk, ordering[0].expression
        self.is_by_key = type(first) is F and first.name in ("pk", pk.attname)
        """Whether the primary key alone sorts the rows."""
        while pk.remote_field and pk.remote_field.parent_link:
            pk = pk.target_field
        self.is_by_id = self.is_by_key and isinstance(pk, AutoField)
        """Whether that key is auto-incremented too, so that a new row comes last."""

    def ordered(self, rows: QuerySet[Any, Any], after: Sequence[Any] | None) -> QuerySet[Any, Any]:
        """Return the rows in this order, from after the one with these values if they are given."""
        rows = rows.annotate(**self._sorted_by).order_by(*self._order_by)
        if after is None:
            return rows
        same = [term.equal(value) for term, value in zip(self.terms, after, strict=True)]
        later = (
            Q(*same[:index], beyond)
            for index, term in enumerate(self.terms)
            for beyond in term.beyond(after[index])
        )
        return rows.filter(reduce(or_, later))


def unpageable(queryset: QuerySet[Any, Any], reason: str) -> InputError:
    """Return the error for a queryset that has no key to continue from."""
    return InputError(f"Cannot page this {queryset.model.__name__} queryset by key: {reason}.")


def _obstacle(queryset: QuerySet[Any, Any]) -> str | None:
    query, meta = queryset.query, queryset.model._meta
    if query.is_sliced:
        return "it is sliced. Filter it instead"
    if query.combinator:
        return f"it is a {query.combinator}(). Read each part in a step of its own"
    if query.select_for_update_skip_locked:
        return "skip_locked would leave out each row that somebody is editing"
    if "?" in query.order_by or query.extra_order_by:
        return "its order is random or set by extra()"
    if any(each.contains_over_clause for each in query.annotations.values()):
        return "a window function would see one page at a time"
    has_pk = not query.values_select or {"pk", meta.pk.attname} & set(query.values_select)
    merges_rows = query.distinct or isinstance(query.group_by, tuple)
    if query.distinct_fields or (merges_rows and not has_pk):
        return "its rows are grouped or distinct values with no primary key. Pass list(queryset)"
    return None


def _ordering(queryset: QuerySet[Any, Any]) -> list[OrderBy]:
    query, meta = queryset.query, queryset.model._meta
    # As in Django, an aggregate turns the model's default ordering off.
    default = meta.ordering if query.default_ordering and not query.group_by else ()
    ordering = [
        order for item in query.order_by or default or () for order in _expand(queryset.model, item)
    ]
    named = {getattr(order.expression, "name", None) for order in ordering}
    if "pk" not in named:
        ordering += [F(pk.attname).asc() for pk in meta.pk_fields if pk.attname not in named]
    if not query.standard_ordering:
        for order in ordering:
            order.reverse_ordering()
    return ordering


def _expand(model: type[Model], item: Any) -> Iterator[OrderBy]:
    """Yield what `order_by(item)` sorts on: a relation stands for its model's own ordering."""
    if not isinstance(item, str):
        yield item.copy() if isinstance(item, OrderBy) else item.asc()
        return
    name, descending = item.removeprefix("-"), item.startswith("-")
    if name == "pk":
        yield from (OrderBy(F(pk.attname), descending) for pk in model._meta.pk_fields)
        return
    related: Any = model
    for part in name.split(LOOKUP_SEP):
        fields = related._meta.get_fields() if related else ()
        related = next((field.related_model for field in fields if field.name == part), None)
    if not related or not related._meta.ordering:
        yield OrderBy(F(name), descending)
        return
    for inherited in related._meta.ordering:
        for order in _expand(related, inherited):
            prefixed: Any = order.prefix_references(name + LOOKUP_SEP)  # type: ignore[attr-defined]
            yield prefixed.reverse_ordering() if descending else prefixed


def _describe(order: OrderBy) -> str:
    name = getattr(order.expression, "name", type(order.expression).__name__)
    return f"-{name}" if order.descending else name


def _sorted_columns(expression: Any, term: Term) -> str:
    names = "+".join(part.target.column for part in expression.flatten() if isinstance(part, Col))
    nulls = " nulls last" if term.nullable and term.nulls_last else ""
    return f"{names}{' descending' if term.descending else ''}{nulls}"


def _is_own_required_column(query: Query, column: Any) -> bool:
    return isinstance(column, Col) and column.alias == query.base_table and not column.target.null


def _is_to_many(query: Query, expression: Any) -> bool:
    if isinstance(expression, Col):
        join: Any = query.alias_map.get(expression.alias)
        while join is not None and join.parent_alias:
            if join.join_field.one_to_many and not join.filtered_relation:
                return True
            join = query.alias_map[join.parent_alias]
        return False
    if expression is None or expression.contains_aggregate or isinstance(expression, Query):
        return False
    return any(_is_to_many(query, each) for each in expression.get_source_expressions())
