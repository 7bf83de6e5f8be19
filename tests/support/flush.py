"""Empties the database after a transactional test, in a fraction of the time of Django's `flush`.

`flush` truncates every table, and then works out the content types and permissions again.
"""

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection

# The models that `post_migrate` fills, each after those that it refers to.
SEEDED = ["contenttypes.ContentType", "auth.Permission", "sites.Site"]


class Flush:
    """Notes what `migrate` has left in the database. A call puts that back."""

    def __init__(self):
        installed = {model._meta.label: model for model in apps.get_models()}
        models = [installed[label] for label in SEEDED if label in installed]
        self.seeds = {model: _rows(model) for model in models}

    def __call__(self):
        names = connection.introspection.django_table_names
        tables = set(names(only_existing=True, include_views=False))
        is_intact = all(_rows(model) == rows for model, rows in self.seeds.items())
        if is_intact:
            tables -= {model._meta.db_table for model in self.seeds}
        statements = connection.ops.sql_flush(
            no_style(), _used(tables), allow_cascade=connection.vendor == "postgresql"
        )
        connection.ops.execute_sql_flush(statements)
        if not is_intact:
            for model, rows in self.seeds.items():
                model.objects.using(connection.alias).bulk_create(model(**row) for row in rows)
        ContentType.objects.clear_cache()


def _rows(model):
    return list(model.objects.using(connection.alias).order_by("pk").values())


def _used(tables):
    """Leave out what PostgreSQL has as new: no page, not even of dead rows, and no statistics."""
    if connection.vendor != "postgresql":
        return sorted(tables)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT relname FROM pg_class WHERE relname = ANY(%s) AND pg_table_is_visible(oid)"
            " AND (pg_relation_size(oid) > 0 OR reltuples >= 0) ORDER BY relname",
            [list(tables)],
        )
        return [name for (name,) in cursor]
