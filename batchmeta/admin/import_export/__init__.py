"""`ImportExportMixin` and its parts."""
