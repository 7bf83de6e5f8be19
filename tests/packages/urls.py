from django.urls import path

from tests.packages.store.admin import site

urlpatterns = [path("admin/", site.urls)]
