import os
from pathlib import Path

import pytest

# These tests need servers and clients of their own: `make test WITH=services`.
collect_ignore_glob = [] if "SERVICES_PREFIX" in os.environ else ["test_*.py"]


@pytest.fixture(scope="session")
def programs():
    return Path(os.environ["SERVICES_PREFIX"])
