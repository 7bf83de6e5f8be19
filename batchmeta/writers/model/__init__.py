"""`ModelWriter` and its parts."""
