"""What a step reports to job code and to operators: counters, skipped items and its outcome."""
