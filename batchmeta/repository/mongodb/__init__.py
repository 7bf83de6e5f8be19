"""History in MongoDB, for sites with no SQL database."""

# First, since it says what to install if pymongo is missing.
import batchmeta.databases.mongodb  # noqa: F401
from batchmeta.repository.mongodb.repository import MongoRepository

__all__ = ["MongoRepository"]
