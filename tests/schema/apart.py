"""Settings of a process whose history is in the database that HISTORY_URL names."""

import dj_database_url

from tests.settings import *  # noqa: F403
from tests.settings import BATCHMETA, DATABASES

DATABASES["history"] = dj_database_url.config("HISTORY_URL")
BATCHMETA["DATABASE"] = "history"
