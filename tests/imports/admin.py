from django.contrib import admin

from batchmeta.admin import ImportExportMixin
from tests.admin.urls import site
from tests.imports.models import Article, Product, Shop


class ProductAdmin(ImportExportMixin, admin.ModelAdmin):
    """Each user has the shop that is named after them."""

    list_display = ["sku", "name", "price"]
    list_filter = ["brand__code"]
    ordering = ["sku"]
    import_fields = ["sku", "name", "price", "launched", "brand__code", "tags__name"]
    import_key = ["sku"]
    export_fields = [*import_fields, "updated_at"]

    def get_queryset(self, request):
        return super().get_queryset(request).filter(**self.get_batch_scope(request))

    def get_batch_scope(self, request):
        return {"shop_id": Shop.objects.get(name=request.user.get_username()).pk}


class ArticleAdmin(ImportExportMixin, admin.ModelAdmin):
    """It has no key."""

    import_fields = ["sku", "name", "price", "launched"]
    import_skip_limit = 3


admin.site.register(Article, ArticleAdmin)
site.register(Article, ArticleAdmin)
admin.site.register(Product, ProductAdmin)
site.register(Product, ProductAdmin)
