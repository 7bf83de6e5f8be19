"""The `sitecustomize` of `WITH=oldest`, which makes Python use the SQLite that is beside it.

Python was built for the system's library, and still takes from it the functions that are newer.
"""

import ctypes
import sys
from pathlib import Path

if sys.platform == "linux":
    ctypes.CDLL("libsqlite3.so.0")
    ctypes.CDLL(str(Path(__file__).with_name("sqlite") / "lib/libsqlite3.so.0"), ctypes.RTLD_GLOBAL)

    import sqlite3

    if not sqlite3.sqlite_version.startswith("3.34."):
        sys.exit(f"This Python keeps its own SQLite, {sqlite3.sqlite_version}.")
