"""MongoDB, for sites that keep history there. It needs the `mongodb` extra."""

try:
    import pymongo  # noqa: F401
except ImportError as error:
    raise ImportError("MongoDB needs pymongo: pip install pymongo") from error

from batchmeta.databases.mongodb.client import database

__all__ = ["database"]
