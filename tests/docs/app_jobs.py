"""Runs a page's `shop/jobs.py` as a module of another test app, whose models it then imports."""

from types import ModuleType

from tests.docs.pages import execute


def jobs_in(app, page):
    made = ModuleType(f"{app}.jobs")
    made.__package__ = app
    execute(page, "# shop/jobs.py", vars(made))
    return made
