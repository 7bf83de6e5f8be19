"""The queue: the `jobs` table, and what changes a job's row.

`enqueue` adds a job, `admission` and `limits` decide when it may start, `claims` leases it to a
worker, and `endings` writes its end. `fanout` has the jobs that other jobs wait for.

The queue writes and deletes no history. It reads history to find an instance, to refuse one that
has completed, and to see that an execution is stopping.
"""
