"""Each package's stock admin, with the mixin and nothing else."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from modeltranslation.admin import TranslationAdmin
from mptt.admin import MPTTModelAdmin
from oscar.apps.catalogue import admin as catalogue
from oscar.apps.partner import admin as partner
from oscar.core.loading import get_model
from parler.admin import TranslatableAdmin
from reversion.admin import VersionAdmin
from safedelete.admin import SafeDeleteAdmin
from simple_history.admin import SimpleHistoryAdmin
from treebeard.admin import TreeAdmin
from treebeard.forms import movenodeform_factory
from unfold.admin import ModelAdmin as UnfoldAdmin
from unfold.sites import UnfoldAdminSite

from batchmeta.admin import ImportExportMixin
from tests.packages.store import models

site = UnfoldAdminSite()


def register(model, stock, *columns, **attributes):
    attributes |= {"import_fields": columns, "import_key": columns[:1]}
    site.register(model, type(stock.__name__, (ImportExportMixin, stock), attributes))


register(models.Tracked, SimpleHistoryAdmin, "code", "name")
register(models.Audited, admin.ModelAdmin, "code", "name")
register(models.Car, admin.ModelAdmin, "code", "name", "doors")
register(models.Translated, TranslationAdmin, "code", "name")
register(models.Genre, MPTTModelAdmin, "code", "name", "parent__code")
register(models.Priced, admin.ModelAdmin, "code", "name", "price", "price_currency")
register(models.Folder, SafeDeleteAdmin, "code", "name", "parent__code")
register(models.Tagged, admin.ModelAdmin, "code", "name", "tags")
register(models.Article, TranslatableAdmin, "code", "name")
register(
    *(models.Node, TreeAdmin, "code", "name", "treebeard_ref_node__code"),
    form=movenodeform_factory(models.Node),
)
register(
    get_model("catalogue", "Category"), catalogue.CategoryAdmin, "code", "name", "slug", "is_public"
)
register(
    get_model("catalogue", "Product"),
    catalogue.ProductAdmin,
    "upc",
    "title",
    "slug",
    "product_class__name",
)
register(
    get_model("partner", "StockRecord"), partner.StockRecordAdmin, "partner_sku", "num_in_stock"
)
register(models.Versioned, VersionAdmin, "code", "name")
register(models.Playlist, admin.ModelAdmin, "code", "name", "genres__code")
register(models.Contact, admin.ModelAdmin, "code", "name", "markets", "languages")
register(models.Ticket, admin.ModelAdmin, "code", "name", "state", readonly_fields=["state"])
register(User, UserAdmin, "username", "email", "password")
register(
    models.Plain,
    UnfoldAdmin,
    "code",
    "name",
    "price",
    "in_stock",
    "checked",
    "genre__code",
)
