"""The client that history and job code share, since a transaction cannot span two."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from pymongo import MongoClient, ReadPreference, WriteConcern
from pymongo.client_session import ClientSession
from pymongo.database import Database
from pymongo.errors import PyMongoError

from batchmeta import conf
from batchmeta.databases.mongodb.trace import Trace, Tracer, current
from batchmeta.utils.context_variables import set_to

Document = dict[str, Any]


def database() -> Database[Document]:
    """Return the database of MONGODB_URL. Inside a step's transaction, its operations join it."""
    if not (url := conf.get().MONGODB_URL):
        raise ImproperlyConfigured("BATCHMETA['MONGODB_URL'] is not set.")
    return _connect(url, os.getpid())


@cache
def _connect(url: str, pid: int) -> Database[Document]:
    """Once for each process, as a client does not survive a fork."""
    try:
        client = MongoClient[Document](url, connect=False, event_listeners=[Tracer()])
        atexit.register(client.close)
        # Under a bound session pymongo would send the URL's choices, which a transaction refuses.
        return client.get_default_database(
            read_preference=ReadPreference.PRIMARY, write_concern=WriteConcern()
        )
    except (PyMongoError, ValueError) as error:
        problem = f"BATCHMETA['MONGODB_URL'] must be like mongodb://host/database. {error}"
        raise ImproperlyConfigured(problem) from None


@contextmanager
def bound(session: ClientSession, trace: Trace | None) -> Iterator[None]:
    """Have the block's operations use a session without being given it."""
    with set_to(current, trace), session.bind(end_session=False):
        yield


@contextmanager
def outside_transaction() -> Iterator[None]:
    """Run the block's operations outside the step's transaction."""
    with database().client.start_session() as session, bound(session, None):
        yield
