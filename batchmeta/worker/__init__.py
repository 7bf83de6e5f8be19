"""Joins the queue and the engine: processes, threads, one attempt, recovery."""
