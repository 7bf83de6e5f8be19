"""Who goes next among the jobs that wait for a time, a concurrency key or a rate."""
