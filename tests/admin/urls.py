"""A site that has only an admin of its own, behind a strict Content-Security-Policy."""

from django.contrib.admin import AdminSite
from django.urls import path

import batchmeta.admin

site = AdminSite(name="operations")
batchmeta.admin.register(site)


def __getattr__(name):
    """Make the patterns late, once other test apps have put their models on the site."""
    if name != "urlpatterns":
        raise AttributeError(name)
    return globals().setdefault(name, [path("ops/", site.urls)])


def strict_policy(get_response):
    def middleware(request):
        response = get_response(request)
        response["Content-Security-Policy"] = "default-src 'self'"
        return response

    return middleware
