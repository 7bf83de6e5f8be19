from oscar.apps.catalogue.apps import CatalogueOnlyConfig


class Catalogue(CatalogueOnlyConfig):
    """Oscar's models and receivers, without the shop front and all the apps that it needs."""

    def ready(self):
        from oscar.apps.catalogue import receivers  # noqa: F401
