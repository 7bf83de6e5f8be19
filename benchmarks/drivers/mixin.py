"""Queues the import that confirming a model admin's preview would, or its export."""

import django

from benchmarks.drivers import timed

django.setup()

from django.apps import apps  # noqa: E402
from django.contrib import admin  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.test import RequestFactory  # noqa: E402


def enqueue(model, path):
    owner = admin.site.get_model_admin(apps.get_model("shop", model))
    request = RequestFactory().post("/")
    request.user = User.objects.create_superuser("clerk")
    owner._jobs.imports.enqueue(table=path, **owner._limits(request), **owner._rights(request))


def export(format):
    """Press Export on the list of all trades. Return the seconds that the request took."""
    owner = admin.site.get_model_admin(apps.get_model("shop", "Trade"))
    request = RequestFactory().post("/", {"format": format})
    request.user = User.objects.create_superuser("clerk")
    owner.batch_launches.url = lambda job: "/"  # The site has no pages.
    return timed(lambda: owner.export_view(request))
