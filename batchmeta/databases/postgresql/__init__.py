"""PostgreSQL. Behind a pooler no setting outlives its transaction, so PgBouncer works."""
