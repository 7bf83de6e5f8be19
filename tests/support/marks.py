import pytest
from django.conf import settings

not_on_contrary_site = pytest.mark.skipif(
    "tests.contrary" in settings.INSTALLED_APPS, reason="It needs USE_TZ, or Django's user model."
)
