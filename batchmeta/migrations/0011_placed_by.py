"""Notes which transaction put each unclaimed job in its list."""

from typing import Any

from django.db import migrations, models
from django.db.models import Q

from batchmeta.conf import index
from batchmeta.databases import dialect_of
from batchmeta.migrations._base import AddColumn, AddIndexOnline, PinnedMigration
from batchmeta.models.clock import TransactionId
from batchmeta.models.indexes import Index


class SetDefault(migrations.AlterField):
    """Gives the column its default afterwards, or every job in history would enter the index."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        def alter() -> None:
            super(SetDefault, self).database_forwards(app_label, schema_editor, *states)

        # Elsewhere the default is NULL, and SQLite would copy the table to say so.
        if schema_editor.connection.vendor != "postgresql":
            return
        if schema_editor.collect_sql:
            alter()
            return
        connection = schema_editor.connection
        table = states[1].apps.get_model(app_label, self.model_name)._meta.db_table
        with connection.cursor() as cursor:
            columns = connection.introspection.get_table_description(cursor, table)
        # A DBA may have set it, on a table that this role cannot alter.
        if not any(column.default for column in columns if column.name == self.name):
            dialect_of(connection).alter_table(table, alter)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        """The default goes with its column."""


class Migration(PinnedMigration):
    atomic = False

    dependencies = [("batchmeta", "0010_debounce_and_hooks")]

    operations = [
        AddColumn("job", "placed_by", models.BigIntegerField(null=True, editable=False)),
        SetDefault(
            "job",
            "placed_by",
            models.BigIntegerField(null=True, editable=False, db_default=TransactionId()),
        ),
        AddIndexOnline(
            "job",
            Index(
                fields=("placed_by",),
                name=index("jobs_placed"),
                condition=Q(placed_by__isnull=False),
            ),
        ),
    ]
