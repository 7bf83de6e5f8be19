"""Each condition for the bulk way is needed: without it, that way fails or gives something else."""

from contextlib import nullcontext

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import InMemoryStorage
from django.db import models
from django.db.models import F, Max, signals
from django.db.models.query_utils import DeferredAttribute

from batchmeta.writers import ModelWriter
from batchmeta.writers.model import bulk, columns, ways
from batchmeta.writers.model.plain import PlainWay
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.step import StepWrites
from tests.oracle.models import Book, Employee, Kit, Note, Page, Person, Stock
from tests.writers.test_plain_loop import rolled_back

pytestmark = pytest.mark.django_db
STOCKS = [{"sku": "a"}, {"sku": "b"}]
UPSERT = {"on_conflict": "update", "unique_fields": ["sku"]}
CASES = {}


def case(reason):
    """Register a function that sets a site up, and returns a writer and its items."""
    return lambda function: CASES.setdefault(reason, function)


def overriding(name):
    def set_up(site):
        def method(self, *args, **kwargs):
            site.calls.append(name)
            return getattr(models.Model, name)(self, *args, **kwargs)

        site.patch.setattr(Stock, name, method, raising=False)
        Stock.objects.bulk_create([Stock(sku="a")])
        site.calls.clear()
        return ModelWriter(Stock, **UPSERT), STOCKS

    return set_up


def receiving(name):
    def set_up(site):
        site.receive(getattr(signals, name), Stock)
        return ModelWriter(Stock), STOCKS

    return set_up


for name in {*ways.BEFORE_WRITE, "clean", "clean_fields", "full_clean"} - {"from_db"}:
    CASES[f"Stock has its own {name}()"] = overriding(name)
for name in ("pre_init", "post_init", "pre_save", "post_save"):
    CASES[f"Stock has a receiver of {name}"] = receiving(name)


@case("Stock has its own from_db()")
def _(site):
    def from_db(cls, *args, **kwargs):
        site.calls.append("from_db")
        return super(Stock, cls).from_db(*args, **kwargs)

    Stock.objects.create(sku="a")
    site.patch.setattr(Stock, "from_db", classmethod(from_db), raising=False)
    return ModelWriter(Stock, **UPSERT), STOCKS


@case("Stock.sku has its own descriptor")
def _(site):
    class Upper(DeferredAttribute):
        def __set__(self, instance, value):
            vars(instance)["sku"] = value.upper()

    site.patch.setattr(Stock, "sku", Upper(Stock._meta.get_field("sku")))
    return ModelWriter(Stock), STOCKS


@case("Stock has a base manager of its own")
def _(site):
    class Noting(models.QuerySet):
        def _insert(self, *args, **kwargs):
            site.calls.append("insert")
            return super()._insert(*args, **kwargs)

    manager = Noting.as_manager()
    manager.model = Stock
    site.patch.setattr(Stock._meta, "base_manager_name", "objects")
    site.patch.setitem(vars(Stock._meta), "base_manager", manager)
    return ModelWriter(Stock), STOCKS


@case("Book.code is a LowerField")
def _(site):
    Book.objects.create(code="a", title="x")
    writer = ModelWriter(Book, on_conflict="update", unique_fields=["code"])
    return writer, [{"code": "a", "title": "y"}]


@case("Book.label has its own pre_save()")
def _(site):
    book = Book.objects.create(code="a", title="x")
    return ModelWriter(Book, update_fields=["title", "label"], bulk=True), [
        {"id": book.pk, "title": "y"}
    ]


@case("Kit has more than one table")
def _(site):
    Kit.objects.create(sku="a")
    return ModelWriter(Kit, **UPSERT), [{"sku": "a", "stock": 1, "parts": 2}]


@case("Note has order_with_respect_to")
def _(site):
    return ModelWriter(Note), [{"stock": Stock.objects.create(sku="a").pk}] * 2


@case("double is not a field of Stock")
def _(site):
    double = property(fset=lambda self, value: setattr(self, "stock", 2 * value))
    site.patch.setattr(Stock, "double", double, raising=False)
    return ModelWriter(Stock), [{"sku": "a", "double": 2}]


@case("Stock.stock is given expressions")
def _(site):
    pk = Stock.objects.create(sku="a").pk
    return ModelWriter(Stock, update_fields=["stock"]), [Stock(pk=pk, stock=F("stock") + 1)]


@case("Page.file is given files to store")
def _(site):
    site.patch.setattr(
        InMemoryStorage, "_save", lambda self, name, file: site.calls.append(name) or name
    )
    return ModelWriter(Page), [Page(code="a", file=ContentFile(b"x", "x.txt"))]


@case("Page.twins stores its own links")
def _(site):
    Page.objects.create(code="a")
    return ModelWriter(Page), [{"code": "b", "twins__code": "a"}]


@case("Page_readers has a receiver of m2m_changed")
def _(site):
    Person.objects.create(name="Ada")
    site.receive(signals.m2m_changed, Page.readers.through)
    return ModelWriter(Page), [{"code": "b", "readers__name": "Ada"}]


@case("the value of stock takes a query")
def _(site):
    field = Stock._meta.get_field("stock")
    site.patch.setattr(field, "default", next_number)
    site.patch.setitem(vars(field), "_get_default", next_number)
    return ModelWriter(Stock), STOCKS


def next_number():
    return Stock.objects.aggregate(n=Max("stock", default=0))["n"] + 1


@case("a validator queries the database")
def _(site):
    def is_first(value):
        if Stock.objects.exists():
            raise ValidationError("Only one.")

    site.patch.setitem(vars(Stock._meta.get_field("sku")), "validators", [is_first])
    return ModelWriter(Stock), STOCKS


@case("rows name each other")
def _(site):
    site.without(lambda: site.patch.setattr(bulk, "_is_settled", lambda *_: True))
    Employee.objects.create(code="a", grade=1)
    writer = ModelWriter(Employee, natural_keys={"manager": "grade"})
    return writer, [{"code": "b", "grade": 1, "manager": ""}, {"code": "c", "manager": 1}]


@case("email changes, which is in a unique constraint")
def _(site):
    Person.objects.create(name="a", email="a@x.org")
    writer = ModelWriter(Person, on_conflict="update", unique_fields=["name"])
    site.without(writer._target.constraints.contested_fields.clear)
    return writer, [{"name": "b", "email": "a@x.org"}, {"name": "a", "email": "b@x.org"}]


class Site:
    def __init__(self, patch, request):
        self.patch, self.calls, self._request = patch, [], request
        self.removals = []

    def receive(self, signal, sender):
        def receiver(**kwargs):
            self.calls.append("received")

        signal.connect(receiver, sender, weak=False)
        self._request.addfinalizer(lambda: signal.disconnect(receiver, sender))

    def without(self, remove):
        """Say how to take away a condition that `ways` does not hold."""
        self.removals.append(remove)

    def result(self, writer, items):
        self.calls.clear()
        step = StepWrites()
        with rolled_back():
            try:
                refused = sorted(writer.write_each(items, lambda error: True, step=step).refused)
            except Exception as error:
                return None, type(error)
            model, calls = writer.model, [*self.calls]
            names = [f.attname for f in model._meta.concrete_fields if not f.primary_key]
            names += [f"{f.name}__code" for f in model._meta.many_to_many if f.name == "twins"]
            rows = list(model._base_manager.order_by("pk").values_list(*names))
        return step.notes["ways"][model._meta.label], (refused, calls, rows)


@pytest.mark.parametrize("reason", sorted(CASES))
def test_a_condition_is_needed(reason, monkeypatch, request, settings):
    settings.STORAGES = {"default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}
    site = Site(monkeypatch, request)
    writer, items = CASES[reason](site)
    said, plain = site.result(writer, items)
    assert said == reason

    monkeypatch.setattr(type(writer._saver), "why_plain", lambda self, **_: None)
    monkeypatch.setattr(ways, "by_values", lambda *args, **kwargs: None)
    for module in (ways, columns):
        monkeypatch.setattr(module, "noting_queries", lambda: nullcontext([]))
    for remove in site.removals:
        remove()
    writer._validators_query = False
    monkeypatch.setattr(PlainWay, "write", None)  # It would mend what the bulk way fails at.
    assert site.result(writer, items)[1] != plain


@pytest.mark.parametrize(
    ("model", "options", "items"),
    [
        (Stock, UPSERT, STOCKS),
        (Person, {"on_conflict": "ignore"}, [{"name": "Ada"}, {"name": "Bob", "email": ""}]),
        (Page, {}, [{"code": "b", "file": "x.txt", "readers__name": "Ada", "owner__name": "Ada"}]),
        (Employee, {"natural_keys": {"manager": "code"}}, [{"code": "b", "manager": "a"}]),
        (Book, {"bulk": True}, [{"code": "A", "title": "x"}]),
    ],
)
def test_what_is_plain_is_written_in_bulk(model, options, items, monkeypatch, request):
    Person.objects.create(name="Ada")
    Employee.objects.create(code="a")
    monkeypatch.setattr(Saver, "edit", None)
    said, (refused, _, _) = Site(monkeypatch, request).result(ModelWriter(model, **options), items)
    assert (said, refused) == (None, [])
