"""Runs one execution. It knows history through the repository, and nothing of leases."""
