import os

# Hundreds of processes start, and without the cache each compiles the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
