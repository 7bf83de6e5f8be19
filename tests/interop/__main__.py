"""Run the live checks with each version of Spring Batch. Arguments go to pytest."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.interop.spring import NEEDS, RELEASES, installed
from tests.support.postgres import Postgres


def main(arguments):
    if not installed():
        return NEEDS
    pytest = [sys.executable, "-m", "pytest", "-o", "python_files=check_*.py"]
    failed = False
    with Postgres() as server:
        for version, (release, _) in RELEASES.items():
            print(f"\nSpring Batch {release}", flush=True)
            options = json.dumps({"SPRING_BATCH_VERSION": version})
            failed |= bool(
                subprocess.call(
                    [*pytest, Path(__file__).with_name("live"), *arguments],
                    env={**os.environ, "DATABASE_URL": server.url, "BATCHMETA": options},
                )
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
