"""An admin that customises nothing, and one with a form and a `save_model` of its own."""

from django import forms
from django.contrib import admin

from batchmeta.admin import ImportExportMixin
from benchmarks.shop import trades
from benchmarks.shop.models import OwnTrade, Trade

urlpatterns = []


@admin.register(Trade)
class TradeAdmin(ImportExportMixin, admin.ModelAdmin):
    import_fields = trades.COLUMNS
    import_key = ["reference"]


class TradeForm(forms.ModelForm):
    def clean_price(self):
        if self.cleaned_data["price"] < 0:
            raise forms.ValidationError("A price is not negative.")
        return self.cleaned_data["price"]


@admin.register(OwnTrade)
class OwnTradeAdmin(TradeAdmin):
    form = TradeForm

    def save_model(self, request, obj, form, change):
        obj.symbol = obj.symbol.strip()
        super().save_model(request, obj, form, change)
