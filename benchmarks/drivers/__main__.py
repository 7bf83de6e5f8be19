"""`python -m benchmarks.drivers DRIVER VERB ARGUMENT…`. Arguments and the result are JSON."""

import json
import sys
from importlib import import_module

driver, verb, *arguments = sys.argv[1:]
function = getattr(import_module(f"benchmarks.drivers.{driver}"), verb)
print(json.dumps(function(*map(json.loads, arguments))))
