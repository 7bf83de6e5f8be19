"""The process that keeps several worker processes running."""
