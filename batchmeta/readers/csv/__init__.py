"""`CsvReader` and its parts."""
