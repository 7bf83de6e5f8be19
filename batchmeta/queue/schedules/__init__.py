"""Schedules. Each is a row, and workers find the rows that are due with their usual poll."""
