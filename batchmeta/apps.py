"""The Django app."""

from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _

from batchmeta.tasks import discovery


class BatchmetaConfig(AppConfig):
    """Registers the checks, and imports each installed app's `jobs.py`."""

    name = "batchmeta"
    verbose_name = _("Batch jobs")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from batchmeta.backfills import check_plan
        from batchmeta.models.schema import create_without_migrations
        from batchmeta.operations.backfills import queue_remaining
        from batchmeta.operations.permissions import create_launch_permissions

        import_module("batchmeta.checks")
        pre_migrate.connect(create_without_migrations, sender=self)
        pre_migrate.connect(check_plan, sender=self)
        post_migrate.connect(create_launch_permissions, sender=self)
        post_migrate.connect(queue_remaining, sender=self)
        autodiscover_modules("jobs")
        discovery.discover()
