"""The writers of files. Each builds its file in parts, so that a restart can go on with it."""
