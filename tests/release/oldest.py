"""Print the lowest version of each library that pyproject.toml allows, for `WITH=oldest`."""

import tomllib
from pathlib import Path

# That run is on PostgreSQL alone.
OTHER_DATABASES = {"mongodb", "mysql"}

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = [each for name in extras.keys() - OTHER_DATABASES for each in extras[name]]
    for requirement in [*project["dependencies"], *optional]:
        print(pinned := requirement.replace(">=", "=="))
        if pinned.startswith("opentelemetry-api"):
            # The tests use the SDK, which needs the API of its own version.
            print(pinned.replace("api", "sdk"))
