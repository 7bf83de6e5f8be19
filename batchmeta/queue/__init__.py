"""The queue: the `jobs` table, and what changes a job's row.

It writes and deletes no history. It reads history in one place, `enqueue.check_history`.
"""
