"""Tells a worker which rows a list has by its filters and its order, in place of all their keys.

A description is plain data for `filter()` and `order_by()`. It is used only if it gives the very
SQL of the list's queryset, so it does not matter how the site's code has arrived at that.
"""

import json
from contextlib import suppress
from typing import Any

from django.core.exceptions import EmptyResultSet, FieldError, ValidationError
from django.db.models import Model, Q, QuerySet
from django.db.models.constants import LOOKUP_SEP
from django.db.models.expressions import Col
from django.db.models.lookups import Lookup
from django.db.models.sql.where import WhereNode

from batchmeta.exceptions import InputError
from batchmeta.readers.queryset.keyset import Keyset

NAME = "listing.json"


def describe(rows: QuerySet[Any]) -> str | None:
    """Return what `rebuild` takes, or None if the queryset is more than lookups and an order."""
    with suppress(EmptyResultSet, FieldError, InputError, TypeError, ValidationError, ValueError):
        query = rows.query
        description = {"where": _condition(query, query.where), "order": query.order_by}
        text = json.dumps(description, default=str)
        rebuilt = rebuild(rows.model, text)
        Keyset(rebuilt)  # Raises unless a worker can page through it.
        if _statement(rebuilt) == _statement(rows):
            return text
    return None


def rebuild(model: type[Model], text: str | bytes) -> QuerySet[Any, Any]:
    """Return the primary keys of the rows that were described."""
    description = json.loads(text)
    rows = QuerySet[Any](model).filter(_as_q(description["where"])).values("pk")
    return rows.order_by(*description["order"]) if description["order"] else rows


def _condition(query: Any, node: Any) -> Any:
    if isinstance(node, WhereNode):
        children = [_condition(query, child) for child in node.children]
        return {"children": children, "connector": node.connector, "negated": node.negated}
    if not (isinstance(node, Lookup) and type(node.lhs) is Col and node.rhs_is_direct_value()):
        raise TypeError(node)
    path, table = [node.lhs.target.name, node.lookup_name], query.alias_map[node.lhs.alias]
    while table.parent_alias:
        path.insert(0, table.join_field.name)
        table = query.alias_map[table.parent_alias]
    return [LOOKUP_SEP.join(path), node.rhs]


def _as_q(condition: Any) -> Any:
    if isinstance(condition, list):
        return tuple(condition)
    children = map(_as_q, condition["children"])
    return Q(*children, _connector=condition["connector"], _negated=condition["negated"])


def _statement(rows: QuerySet[Any, Any]) -> tuple[Any, ...]:
    keys = rows.prefetch_related(None).values("pk")
    return keys.db, *keys.query.get_compiler(keys.db).as_sql()
