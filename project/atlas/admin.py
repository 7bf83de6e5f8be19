from django.contrib import admin

from batchmeta.admin import ImportExportMixin
from project.atlas.models import Country, Navaid, Region

admin.site.register(
    Country, list_display=["code", "name", "region_count", "navaid_count"], search_fields=["name"]
)


@admin.register(Region)
class RegionAdmin(ImportExportMixin, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["code", "name", "country"]
    search_fields = ["name"]
    import_fields = ["code", "local_code", "name", "country__code"]
    import_key = ["code"]


@admin.register(Navaid)
class NavaidAdmin(ImportExportMixin, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["ident", "name", "frequency_khz", "country"]
    list_filter = ["country"]
    search_fields = ["name"]
    import_fields = [
        *("id", "ident", "name", "type", "frequency_khz"),
        *("latitude_deg", "longitude_deg", "elevation_ft", "country__code"),
    ]
    import_key = ["id"]
