"""Runs the code on a page of the docs as a module of this app."""

import re
from pathlib import Path
from types import ModuleType

DOCS = Path(__file__).parents[2] / "docs"


def execute(page, file, namespace):
    path = DOCS / f"{page}.md"
    text = path.read_text()
    (block,) = re.finditer(rf"```python\n(# shop/{file}\n.*?)```", text, re.DOTALL)
    # So that a traceback points to the page's own lines.
    padding = "\n" * text.count("\n", 0, block.start(1))
    exec(compile(padding + block[1], path, "exec"), namespace)
    return namespace


def jobs(recipe):
    """Return a recipe's `jobs.py`. Its definitions are registered until the test ends."""
    module = ModuleType(f"{__package__}.jobs")
    module.__package__ = __package__
    execute(f"recipes/{recipe}", "jobs.py", vars(module))
    return module
