import os
import sys

# Hundreds of processes start, and without the cache each compiles the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
