"""Each module is a section of the report, and has a `run(lab)`."""
