"""The limits on starting jobs: a due time, a concurrency key and a rate.

Each module here chooses which waiting jobs go next. `queue.admission` puts the limits in order,
each as a gate, and moves the chosen jobs on. The architecture page lists what a new limit takes.
"""
