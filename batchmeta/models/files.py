"""Uploads and exports, as `DatabaseStorage` keeps them."""

from django.db import models

from batchmeta import conf
from batchmeta.models.base import PinnedModel


class InStorage(PinnedModel):
    """As in any storage, a file is reached by its name. A tenant is given only its own names."""

    tenants_may_write = True

    class Meta(PinnedModel.Meta):
        abstract = True

    @classmethod
    def of_tenant(cls, tenant: str) -> models.Q:
        return models.Q()


class StoredFile(InStorage):
    """One file. It is found by a hash, since MySQL compares names without case or accents."""

    key = models.CharField(primary_key=True, max_length=32)
    directory_key = models.CharField(max_length=32)
    name = models.TextField()
    size = models.BigIntegerField()
    version = models.UUIDField()
    modified_at = models.DateTimeField()

    class Meta(InStorage.Meta):
        db_table = conf.table("files")
        default_permissions = ()
        permissions = [("use_any_file", "Can have a job read any stored file")]
        indexes = [models.Index(fields=["directory_key"], name=conf.index("files_directory"))]

    def __str__(self) -> str:
        return self.name


class FileBlock(InStorage):
    """Some of a file's bytes. `version` keeps a reader from mixing two files of one name."""

    file_key = models.CharField(max_length=32)
    number = models.IntegerField()
    version = models.UUIDField()
    data = models.BinaryField()

    class Meta(InStorage.Meta):
        db_table = conf.table("file_blocks")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["file_key", "number"], name=conf.index("blocks_order"))
        ]

    def __str__(self) -> str:
        return f"{self.file_key} {self.number}"
