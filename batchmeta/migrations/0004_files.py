"""The tables that hold uploads and exports."""

from django.db import migrations, models

from batchmeta.conf import index, table
from batchmeta.migrations._base import PinnedMigration

OPTIONS = {"default_permissions": (), "base_manager_name": "objects"}


class Migration(PinnedMigration):
    dependencies = [("batchmeta", "0003_tables")]

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("key", models.CharField(primary_key=True, max_length=32, serialize=False)),
                ("directory_key", models.CharField(max_length=32)),
                ("name", models.TextField()),
                ("size", models.BigIntegerField()),
                ("version", models.UUIDField()),
                ("modified_at", models.DateTimeField()),
            ],
            options={
                **OPTIONS,
                "db_table": table("files"),
                "permissions": [("use_any_file", "Can have a job read any stored file")],
                "indexes": [models.Index(fields=["directory_key"], name=index("files_directory"))],
            },
        ),
        migrations.CreateModel(
            name="FileBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_key", models.CharField(max_length=32)),
                ("number", models.IntegerField()),
                ("version", models.UUIDField()),
                ("data", models.BinaryField()),
            ],
            options={
                **OPTIONS,
                "db_table": table("file_blocks"),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("file_key", "number"), name=index("blocks_order")
                    )
                ],
            },
        ),
    ]
