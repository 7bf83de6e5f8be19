"""History, behind a protocol that exchanges plain dataclasses."""

from django.utils.module_loading import import_string

from batchmeta import conf
from batchmeta.databases.transactions import Transactions
from batchmeta.repository.base import JobRepository

__all__ = ["JobRepository", "get_repository"]


def get_repository(transactions: Transactions | None = None) -> JobRepository:
    """Return the repository that the REPOSITORY setting names."""
    repository: JobRepository = import_string(conf.get().REPOSITORY)(transactions)
    return repository
