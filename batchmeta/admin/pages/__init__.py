"""The operator's pages: jobs, history, schedules and the overview."""
