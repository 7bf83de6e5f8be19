from django.contrib import admin

from batchmeta.admin import ImportExportMixin
from tests.release.shop.models import Article, Sale


@admin.register(Sale)
class SaleAdmin(ImportExportMixin, admin.ModelAdmin):
    import_fields = ["tag", "number"]


@admin.register(Article)
class ArticleAdmin(ImportExportMixin, admin.ModelAdmin):
    ordering = ["sku"]
    import_fields = ["sku", "name"]
    import_key = ["sku"]
