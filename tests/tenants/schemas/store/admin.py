from django.contrib import admin

from batchmeta.admin import ImportExportMixin
from tests.tenants.schemas.store.models import Product


@admin.register(Product)
class ProductAdmin(ImportExportMixin, admin.ModelAdmin):
    import_fields = ["sku", "name"]
    import_key = ["sku"]
