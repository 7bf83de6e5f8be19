"""PostgreSQL. Behind a pooler no setting outlives its transaction, so PgBouncer works."""

from batchmeta.databases.postgresql.dialect import ALTER_PATIENCE, PostgreSQL
from batchmeta.databases.postgresql.psycopg2 import Psycopg2

__all__ = ["ALTER_PATIENCE", "PostgreSQL", "Psycopg2"]
