"""The pages on sites that are set up differently."""

import html
import re

import pytest
from django.contrib import admin
from django.db import connection
from django.urls import include, path

from tests.admin import urls
from tests.admin.jobs import ended, running, worker
from tests.admin.pages import ROOT, every_page, listed, read, words

pytestmark = [pytest.mark.django_db, pytest.mark.once]

urlpatterns = [path("admin/", admin.site.urls), path("", include(urls))]

LISTS = ["overview/", "catalogue/", "job/", "jobexecution/", "jobinstance/", "stepexecution/"]


def test_a_site_with_no_rows(admin_client):
    index = admin_client.get("/admin/").text
    for page in LISTS:
        assert f'href="{ROOT}{page}"' in index
        assert read(admin_client, page)


def test_nobody_else_sees_anything(client, client_with, load):
    job = ended(load)
    powerless = client_with(view=False)
    for page in [*every_page(job), f"jobexecution/{job.execution_id}/skips.csv"]:
        assert client.get(ROOT + page).url.startswith("/admin/login/")
        assert powerless.get(ROOT + page).status_code == 403


@pytest.mark.urls(__name__)
def test_a_custom_site_links_only_to_itself_and_every_link_works(admin_client, load):
    links = set()
    for page in every_page(ended(load, fail_at=15)):
        markup = admin_client.get(f"/ops/batchmeta/{page}").text
        assert '"/admin/' not in markup
        links.update(re.findall(r'href="(/ops/batchmeta/[^"#]*)', markup))
    assert len(links) > 12
    for link in links:
        assert admin_client.get(html.unescape(link)).status_code == 200, link


def test_without_time_zones_and_in_another_locale(admin_client, load, settings):
    settings.USE_TZ, settings.TIME_ZONE = False, "America/Chicago"
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    connection.ensure_connection()
    worker("load")
    failed = ended(load, fail_at=15)
    running(load, tag="b")
    waiting = load.using(run_after=3630, priority=1234).enqueue(tag="c")
    for page in every_page(failed):
        assert read(admin_client, page)
    assert "1 failed" in read(admin_client, "overview/")
    text = read(admin_client, f"job/{waiting.pk}/change/")
    assert "Priority 1234" in text
    assert ", in 1 h." in text
    since = f"{failed.execution.create_time:%Y-%m-%dT%H:%M}"
    assert len(listed(admin_client, "jobexecution", **{"from": since})) == 2
    assert listed(admin_client, "jobexecution", until=since) == []


def test_atomic_requests_do_not_wrap_the_pages(admin_client, load, monkeypatch):
    job = ended(load, fail_at=15)
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    outside, depths = len(connection.atomic_blocks), set()

    def note_depth(execute, *arguments):
        depths.add(len(connection.atomic_blocks))
        return execute(*arguments)

    with connection.execute_wrapper(note_depth):
        for page in every_page(job):
            read(admin_client, page)
    assert depths == {outside}


def test_a_refresh_leaves_messages_for_the_next_page(admin_client, load):
    job = load.enqueue()
    page = admin_client.post(f"{ROOT}job/{job.pk}/do/cancel/").url
    refresh = admin_client.get(page, headers={"Batchmeta-Refresh": "1"})
    assert words(refresh).startswith(f"load, job {job.pk} Cancelled Retry")
    assert "data-live" not in refresh.text
    assert "Cancelled: 1 job." in words(admin_client.get(page))


def test_another_repository_gets_a_clear_message(admin_client, settings):
    settings.BATCHMETA = {"REPOSITORY": "batchmeta.repository.memory.MemoryRepository"}
    for page in [*LISTS, "job/1/change/", "catalogue/import_atlas/launch/"]:
        assert "keeps history in batchmeta.repository.memory" in read(admin_client, page)
