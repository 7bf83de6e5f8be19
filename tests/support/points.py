"""The test's side of `tests.testapp.jobs.reach`."""

from pathlib import Path

from tests.support.processes import wait_until


class Points:
    def __init__(self, directory):
        directory.mkdir()
        self.directory = str(directory)

    def order(self, point, action):
        """`action` is "hold", or the name of a signal that the process sends itself."""
        draft = Path(self.directory, f"{point}.draft")
        draft.write_text(action)
        draft.replace(draft.with_suffix(".order"))

    def release(self, point):
        Path(self.directory, f"{point}.order").unlink()

    def reached(self, point):
        """Wait for a job to get there, and return its process's id."""
        path = Path(self.directory, point)
        wait_until(path.exists)
        return int(path.read_text())
