"""The queue: the `jobs` table, and what changes a job's row.

`enqueue` adds a job, `admission` and `limits` decide when it may start, `claims` leases it to a
worker, and `complete` ends it. `fanout` has the jobs that other jobs wait for.

The queue writes and deletes no history. It reads it in `enqueue.check_history`.
"""
