"""Runs the code on a page of the docs as a module of this app."""

import re
from pathlib import Path
from types import ModuleType

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language="python", section=None):
    """Return the examples, each after so many empty lines that a traceback points to the page."""
    text = (DOCS / f"{page}.md").read_text()
    within = re.search(rf"^## {section}\n.*?(?=^## |\Z)" if section else ".*", text, re.S | re.M)
    found = re.compile(rf"```{language}\n(.*?)```", re.S).finditer(text, *within.span())
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in found]


def execute(page, containing, namespace):
    """Run the examples that contain some text, in their order."""
    chosen = [block for block in blocks(page) if containing in block]
    assert chosen, f"No example on {page} has {containing!r}."
    for block in chosen:
        exec(compile(block, DOCS / f"{page}.md", "exec"), namespace)
    return namespace


def module(page, containing="", **given):
    """Return examples as a `jobs.py`. Its definitions are registered until the test ends."""
    made = ModuleType(f"{__package__}.jobs")
    vars(made).update(__package__=__package__, **given)
    execute(page, containing, vars(made))
    return made


def jobs(recipe):
    return module(f"howto/{recipe}", "# shop/jobs.py")
