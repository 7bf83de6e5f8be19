"""The forms that launch a job, and the pages on which its user follows it."""
