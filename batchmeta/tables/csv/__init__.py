"""The CSV format: finding a file's delimiter and header, and parsing its lines."""
