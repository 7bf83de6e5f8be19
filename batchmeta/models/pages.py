"""Stand-ins that give two admin pages a place in its index, which lists only models."""

from batchmeta.models.runtime import Queue, Schedule


class Overview(Queue):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = "overview"


class Catalogue(Schedule):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = "catalogue"
