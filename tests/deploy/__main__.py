"""Check the Kubernetes example: its manifests and its containers, side by side.

Other arguments go to pytest.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.deploy.cluster import PREFIX
from tests.support import postgres

NOTHING_SELECTED = 5
# KEDA's models come with a plugin that is of no use here.
PYTEST = [sys.executable, "-m", "pytest", "-p", "django", "--disable-plugin-autoload"]


def run(arguments, file):
    environment = {**os.environ, "PYTHONPATH": str(PREFIX / "keda")}
    finished = subprocess.run(
        [*PYTEST, file, *arguments], env=environment, stdout=subprocess.PIPE, text=True
    )
    print(finished.stdout, flush=True)
    return finished.returncode


def main(arguments):
    if not (postgres.binaries() and (PREFIX / "bin" / "kube-apiserver").exists()):
        return f"This needs PostgreSQL, and Kubernetes in {PREFIX}: `make kubernetes` fetches that."
    with ThreadPoolExecutor() as pool:
        codes = set(pool.map(partial(run, arguments), Path(__file__).parent.glob("check_*.py")))
    return 0 if codes - {NOTHING_SELECTED} == {0} else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
