"""The mixin's pages under django-unfold."""

import pytest
from playwright.sync_api import expect

from tests.admin.browser import work
from tests.packages.store.models import Plain

pytestmark = pytest.mark.django_db(transaction=True)
TRANSPARENT = "rgba(0, 0, 0, 0)"


def test_a_clerk_imports_a_file(browser, live_server, admin_client, tmp_path):
    Plain.objects.create(code="a", name="Old")
    (path := tmp_path / "in.csv").write_text("code,name,price\na,New,1.50\nb,Added,2\nc,Bad,x\n")
    context = browser.new_context(base_url=live_server.url)
    session = admin_client.cookies["sessionid"].value
    context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page = context.new_page()

    def press(role, name):
        button = page.get_by_role(role, name=name, exact=True)
        # Unfold resets every control, so one that we do not style would look like plain text.
        assert button.evaluate("each => getComputedStyle(each).backgroundColor") != TRANSPARENT
        with page.expect_navigation():
            button.click()

    page.goto("/admin/store/plain/")
    page.get_by_role("link", name="Import").click()
    page.locator("input[type=file]").set_input_files(path)
    press("button", "Continue")
    press("button", "Preview")
    work()
    page.reload()
    press("button", "Confirm and import")
    work()
    expect(page.get_by_text("“x” is not a number")).to_be_visible()
    context.close()
    assert sorted(Plain.objects.values_list("name", flat=True)) == ["Added", "New"]
