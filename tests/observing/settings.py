import os
from pathlib import Path

from tests.observing import site
from tests.settings import *  # noqa: F403
from tests.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.observing"]
if path := os.environ.get("EVENTS"):
    site.start_sentry(Path(path))
if path := os.environ.get("SPANS"):
    site.start_tracing(Path(path))
