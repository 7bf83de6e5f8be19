"""A fan-out is the jobs that one step has queued and waits for: child jobs, or partitions.

`child_jobs` and `partitions` queue them. From then on both kinds are children, with one way to
limit them (`children`), to wake their parent and to cancel them (both in `lifecycle`).
"""
