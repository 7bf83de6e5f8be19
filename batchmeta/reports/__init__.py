"""Read-only answers for the admin, the API and the commands."""
