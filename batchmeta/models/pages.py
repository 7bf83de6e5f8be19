"""Stand-ins that give two admin pages a place in its index, which lists only models."""

from django.utils.translation import gettext_lazy as _

from batchmeta.models.runtime import Queue
from batchmeta.models.schedules import Schedule


class Overview(Queue):
    """Lists the overview page in the admin's index."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = _("overview")


class Catalogue(Schedule):
    """Lists the page of job definitions in the admin's index."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = _("catalogue")
