"""Whatever changes a job and its execution together: finish, cancel, recover, prune."""
