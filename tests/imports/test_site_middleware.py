"""An import's rows are saved inside the site's MIDDLEWARE, as they are on the admin's pages."""

import threading
from contextlib import contextmanager

import pytest
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.decorators import async_only_middleware
from django.utils.deprecation import MiddlewareMixin

from batchmeta import testing
from tests.imports.models import Article
from tests.imports.test_admin_code import current as of_session
from tests.imports.test_admin_code import load, site  # noqa: F401

current = threading.local()


class Remembers(MiddlewareMixin):
    """It never cleans up, and leaves that to the next request."""

    def process_request(self, request):
        current.user = request.user


class KeepsRequest(MiddlewareMixin):
    def process_request(self, request):
        current.request = request


class RemembersForView(MiddlewareMixin):
    def process_view(self, request, view, args, kwargs):
        current.user = request.user


@async_only_middleware
def only_async(get_response):
    async def middleware(request):
        request.username = (await request.auser()).get_username()
        return await get_response(request)

    return middleware


class Redirects(MiddlewareMixin):
    def process_request(self, request):
        return None if request.session.get("shop") else HttpResponseRedirect("/login/")


class Raises(MiddlewareMixin):
    def process_view(self, request, view, args, kwargs):
        if not request.session.get("shop"):
            raise PermissionDenied


class FailsAfterwards(MiddlewareMixin):
    def process_response(self, request, response):
        return response if request.session.get("shop") else HttpResponse(status=403)


class Tenancy:
    """Carries into jobs the tenant that `shop_middleware` takes from the session."""

    def on_enqueue(self, labels):
        if shop := getattr(of_session, "shop", None):
            labels["tenant"] = str(shop)

    @contextmanager
    def around(self, job):
        before, of_session.shop = getattr(of_session, "shop", None), job.labels.get("tenant")
        try:
            yield
        finally:
            of_session.shop = before


@pytest.fixture
def load_with(site, settings):
    """Import one article, which is given the name that `name()` returns as it is saved."""

    def run(middleware, name=lambda: str(current.user), **attributes):
        def save_model(self, request, obj, form, change):
            obj.name = name()
            obj.save()

        fields = ["sku", "name", "price"]
        client = site(Article, import_fields=fields, save_model=save_model, **attributes)
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, *(f"{__name__}.{m}" for m in middleware)]
        return client, load(client, "sku,name,price", "A,x,1")

    return run


@pytest.mark.parametrize(
    "middleware", [["Remembers"], ["RemembersForView"], ["only_async", "Remembers"]]
)
def test_a_global_has_the_user_during_the_import_and_not_afterwards(load_with, middleware):
    client, _ = load_with(middleware)
    assert Article.objects.get().name == str(client.user)

    seen = []
    load(client, "sku,name,price", "B,x,1", before_running=lambda: seen.append(drained()))
    assert seen == ["AnonymousUser"]


def test_the_middleware_runs_for_each_chunk_and_not_for_each_row(load_with):
    requests = []
    client, _ = load_with(["KeepsRequest"], name=lambda: requests.append(current.request) or "x")
    requests.clear()
    load(client, "sku,name,price", "B,x,1", "C,x,1", "D,x,1")
    assert (len(requests), len({*map(id, requests)})) == (3, 1)


def drained():
    testing.drain()
    return str(current.user)


@pytest.mark.parametrize("middleware", ["Redirects", "Raises", "FailsAfterwards"])
def test_a_middleware_that_refuses_fails_the_import(load_with, middleware):
    _, page = load_with(["Remembers", middleware])
    assert f"{__name__}.{middleware} stopped this import" in page
    assert not Article.objects.exists()


def test_an_admin_can_exclude_a_middleware(load_with):
    excluded = [f"{__name__}.Redirects"]
    client, _ = load_with(["Remembers", "Redirects"], import_exclude_middleware=excluded)
    assert Article.objects.get().name == str(client.user)


def test_the_job_keeps_a_tenant_that_middleware_takes_from_the_session(load_with, settings):
    settings.BATCHMETA = {"MIDDLEWARE": [f"{__name__}.Tenancy"]}
    client, _ = load_with([], name=lambda: str(of_session.shop))
    assert Article.objects.get().name == str(client.session["shop"])
