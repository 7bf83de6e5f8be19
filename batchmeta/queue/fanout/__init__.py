"""A parent job and the child jobs that it waits for."""
