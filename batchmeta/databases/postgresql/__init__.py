"""PostgreSQL. Behind a pooler no setting outlives its transaction, so PgBouncer works."""

from batchmeta.databases.postgresql.dialect import ALTER_LOCK_TIMEOUT, PostgreSQL
from batchmeta.databases.postgresql.psycopg2 import Psycopg2

__all__ = ["ALTER_LOCK_TIMEOUT", "PostgreSQL", "Psycopg2"]
