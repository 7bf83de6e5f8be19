"""`run.chunks`: read, process, write and commit, one chunk at a time."""
