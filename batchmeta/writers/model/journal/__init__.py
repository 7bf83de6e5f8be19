"""The record of the rows that a step has touched, and its two uses: `Missing` and undo."""
