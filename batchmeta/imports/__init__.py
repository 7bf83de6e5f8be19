"""An uploaded file's way to a table: upload, sample, preview, confirm and correct."""
