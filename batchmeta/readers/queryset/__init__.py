"""`QuerySetReader` and its parts."""
