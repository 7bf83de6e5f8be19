import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from tests.admin.browser import browser, log_in  # noqa: F401
from tests.admin.jobs import define_load

VIEW = [
    f"view_{model}"
    for model in "job jobexecution jobinstance stepexecution queue worker schedule".split()  # noqa: SIM905
]


@pytest.fixture
def staff(db, django_user_model):
    """Make a member of staff who may view everything, or else has only `permissions`."""

    def create(*permissions, view=True):
        name = f"staff{django_user_model.objects.count()}"
        user = django_user_model.objects.create_user(name, password="password", is_staff=True)
        codenames = [*permissions, *(VIEW if view else ())]
        user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        return user

    return create


@pytest.fixture
def client_with(staff):
    def logged_in(*permissions, view=True):
        client = Client()
        client.force_login(staff(*permissions, view=view))
        return client

    return logged_in


@pytest.fixture
def load(db):
    return define_load()
