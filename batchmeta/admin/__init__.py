"""The admin pages. Importing this puts them on Django's default site."""

from django.contrib import admin

from batchmeta import models
from batchmeta.admin.import_export.mixin import ImportExportMixin
from batchmeta.admin.pages.catalogue import CatalogueAdmin
from batchmeta.admin.pages.executions import ExecutionAdmin
from batchmeta.admin.pages.instances import InstanceAdmin
from batchmeta.admin.pages.jobs import JobAdmin
from batchmeta.admin.pages.overview import OverviewAdmin
from batchmeta.admin.pages.schedules import ScheduleAdmin
from batchmeta.admin.pages.steps import StepAdmin
from batchmeta.models.pages import Catalogue, Overview

__all__ = ["ImportExportMixin", "register"]


def register(site: admin.AdminSite) -> None:
    """Put every page on an admin site. They link to each other, so they come together."""
    site.register(Overview, OverviewAdmin)
    site.register(Catalogue, CatalogueAdmin)
    site.register(models.JobInstance, InstanceAdmin)
    site.register(models.JobExecution, ExecutionAdmin)
    site.register(models.StepExecution, StepAdmin)
    site.register(models.Job, JobAdmin)
    site.register(models.Schedule, ScheduleAdmin)


register(admin.site)
