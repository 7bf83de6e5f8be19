from django.contrib import admin

from project.atlas.models import Country, Navaid, Region

admin.site.register(
    Country, list_display=["code", "name", "region_count", "navaid_count"], search_fields=["name"]
)
admin.site.register(Region, list_display=["code", "name", "country"], search_fields=["name"])
admin.site.register(
    Navaid, list_display=["ident", "name", "frequency_khz", "country"], search_fields=["name"]
)
