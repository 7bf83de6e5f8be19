"""The database connections of a worker's threads."""
