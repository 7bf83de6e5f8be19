"""Fixtures that open the admin in Chromium. Their tests use the URLs of `tests.admin.urls`."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from pytest_django.live_server_helper import LiveServer

from batchmeta import testing

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser(django_db_setup):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def log_in(browser, settings, tmp_path):
    """Serve the site, and open it as a user. A complaint of the browser's fails the test."""
    settings.MEDIA_ROOT = tmp_path / "media"
    # Nothing renews the lease of a job that a test runs, and a slow browser can outlast it.
    settings.BATCHMETA = {**settings.BATCHMETA, "LEASE_SECONDS": 3600}
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "tests.admin.urls.strict_policy"]
    # Not the `live_server` fixture, which keeps the middleware that it first saw for good.
    server = LiveServer("127.0.0.1")
    context = browser.new_context(base_url=f"{server.url}/ops/batchmeta/")
    complaints = []
    context.on("weberror", lambda error: complaints.append(error.error.message))
    context.on("console", lambda m: "Security Policy" in m.text and complaints.append(m.text))

    def open_as(user, path="overview/"):
        page = context.new_page()
        page.goto(path)
        sign_in(page, user)
        return page

    yield open_as
    context.close()
    server.stop()
    assert complaints == []


def sign_in(page, user):
    page.locator("#id_username").fill(user.get_username())
    page.get_by_label("Password").fill("password")
    press(page, "Log in")


def press(page, name):
    """Press a button, and wait for the page that it leads to."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def on_each(page, selector, expression):
    """Evaluate some JavaScript for `each` element that a selector finds.

    A locator finds and evaluates in two calls, between which a live page may replace the element.
    """
    script = f"selector => [...document.querySelectorAll(selector)].map(each => {expression})"
    return page.evaluate(script, selector)


def work():
    """Run what is queued, as a worker would."""
    testing.drain(raise_errors=False)
