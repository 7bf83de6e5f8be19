"""Loads a file with django-import-export or django-postgres-copy, in the peers' environment."""

import tablib

from benchmarks.drivers.imports import measured  # isort: split

from import_export import fields, resources, widgets
from postgres_copy import CopyQuerySet

from benchmarks.shop import orders
from benchmarks.shop.models import Country, Order, OwnTrade, Trade


class InBulk(resources.ModelResource):
    """What django-import-export's guide to bulk imports advises for rows that are all new."""

    class Meta:
        use_bulk = skip_diff = force_init_instance = True
        batch_size = 1000
        import_id_fields = ()


class Trades(InBulk):
    class Meta:
        model = Trade
        exclude = ("id",)


class Orders(InBulk):
    customer = fields.Field("customer_id", "customer", widgets.IntegerWidget())
    country = fields.Field("country", "country", widgets.CachedForeignKeyWidget(Country, "code"))
    changed = fields.Field("changed", "changed", widgets.DateTimeWidget("%Y-%m-%dT%H:%M:%S%z"))

    class Meta:
        model = Order
        exclude = ("id",)


class ByDefault(resources.ModelResource):
    class Meta:
        model = OwnTrade
        exclude = ("id",)
        import_id_fields = ("reference",)


@measured
def by_import_export(path, table):
    _load({"trades": Trades, "orders": Orders}[table], path)


@measured
def by_import_export_defaults(path, table):
    _load(ByDefault, path)


def _load(resource, path):
    with path.open(newline="", encoding="utf-8") as file:
        dataset = tablib.Dataset().load(file, "csv")
    resource().import_data(dataset, raise_errors=True)


@measured
def by_postgres_copy(path, table):
    # By default it drops the foreign keys and their indexes while it loads, which is quickest.
    if table == "trades":
        CopyQuerySet(Trade).from_csv(str(path))
    else:
        CopyQuerySet(Order).from_csv(str(path), force_not_null=orders.TEXTS)
