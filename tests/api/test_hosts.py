"""DRF reads its settings on import, and Django its user model, so each site gets a process."""

import pytest

pytestmark = pytest.mark.once

BARE = """
import base64, sys, django
from django.conf import settings
settings.configure(
    SECRET_KEY="k", ROOT_URLCONF=__name__, ALLOWED_HOSTS=["testserver"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "batchmeta",
                    "rest_framework", "django_filters"],
)
django.setup()
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.urls import include, path
urlpatterns = [path("ops/", include("batchmeta.api.urls", namespace="ops"))]
call_command("check", fail_level="WARNING")
call_command("migrate", verbosity=0)

import batchmeta
batchmeta.job(name="nothing")(lambda: None)
User.objects.create_superuser("u", password="p")
client = Client(headers={"Authorization": "Basic " + base64.b64encode(b"u:p").decode()})
url = client.post("/ops/v1/jobs/", {"type": "nothing"}, "application/json")["Location"]
print(client.get(url).json()["state"], Client().get(url).json()["code"])
print(*client.get("/ops/v1/schema/").json()["components"]["securitySchemes"])
"""


def test_a_site_with_no_drf_settings(processes):
    site = processes.python("-c", BARE)
    assert site.finish() == 0
    assert site.output.splitlines()[-2:] == ["QUEUED not_authenticated", "basicAuth cookieAuth"]
    assert "Warning" not in site.output
