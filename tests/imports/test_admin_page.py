"""An import or an export also gets what surrounds the form on a row's page."""

from datetime import UTC, datetime

import pytest
from django import forms
from django.contrib import admin
from django.http import HttpResponseRedirect
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.csrf import csrf_protect

from batchmeta import operations, testing
from batchmeta.models import Job
from batchmeta.writers.model import form_data
from tests.imports.models import Order, OrderLine, Product, Tag
from tests.imports.test_admin_code import load, site, stored  # noqa: F401

pytestmark = pytest.mark.django_db
ORDERS = {"import_fields": ["number", "customer"], "import_key": ["number"]}


class Lines(admin.TabularInline):
    model = OrderLine

    def has_change_permission(self, request, obj=None):
        return True


def export(client, model):
    client.post(f"/admin/imports/{model._meta.model_name}/export/", {"format": "csv"})
    testing.drain()
    *_, file = operations.follow(Job.objects.latest("pk").job_id).files
    lines = file.open().read().decode("utf-8-sig").split()
    assert lines[0].endswith(",_exported")
    return [line.rpartition(",")[0] for line in lines]


def test_save_related_sees_the_stored_inline_rows(site):
    def save_related(self, request, form, formsets, change):
        admin.ModelAdmin.save_related(self, request, form, formsets, change)
        total = sum(each.cleaned_data["quantity"] for each in formsets[0])
        Order.objects.filter(pk=form.instance.pk).update(customer=total)

    order = Order.objects.create(number="1", customer="Old")
    order.lines.create(sku="a", quantity=40)
    order.lines.create(sku=" b ", quantity=2)
    load(
        site(Order, inlines=[Lines], save_related=save_related, **ORDERS),
        "number,customer",
        "1,x",
        "2,y",
    )
    assert [*Order.objects.order_by("number").values_list("customer", flat=True)] == ["42", "0"]
    assert [*order.lines.order_by("pk").values_list("sku", flat=True)] == ["a", " b "]


def test_save_model_finds_the_row_in_the_posted_data(site):
    def save_model(self, request, obj, form, change):
        seen.append(request.POST.dict())
        obj.save()

    seen = []
    Order.objects.create(number="1", customer="Old")
    load(site(Order, save_model=save_model, **ORDERS), "number,customer", "1,x", "2,y")
    assert seen == [{"number": "1", "customer": "x"}, {"number": "2", "customer": "y"}]


def test_a_view_that_turns_a_row_away_refuses_it(site):
    @method_decorator(csrf_protect)
    def change_view(self, request, object_id):
        if Order.objects.get(pk=object_id).customer == "Closed":
            return HttpResponseRedirect("/")
        return admin.ModelAdmin.change_view(self, request, object_id)

    Order.objects.bulk_create(Order(number=name, customer=name) for name in ("Closed", "Open"))
    client = site(Order, change_view=change_view, __module__=__name__, **ORDERS)
    page = load(client, "number,customer", "Closed,x", "Open,y")
    assert "does not save this row" in page
    assert sorted(Order.objects.values_list("customer", flat=True)) == ["Closed", "y"]


def test_a_link_that_the_user_could_not_choose_stays(site, shops):
    def no_tags(self, field, request, **options):
        return field.formfield(queryset=Tag.objects.none())

    product = Product.objects.create(shop=shops[0], sku="a", name=" Old ")
    product.tags.create(name="hidden")
    load(site(formfield_for_manytomany=no_tags), "sku,price", "a,5")
    assert stored("name", "price", "tags__name") == [(" Old ", 5, "hidden")]


@pytest.mark.parametrize("hour", [0, 1])
@pytest.mark.parametrize("is_given", [True, False])
def test_a_moment_in_the_hour_that_comes_twice_is_kept(settings, hour, is_given):
    class Form(forms.Form):
        at = forms.SplitDateTimeField()

    settings.USE_TZ = True
    old, new = (datetime(2024, 10, 27, each, 30, tzinfo=UTC) for each in (1 - hour, hour))
    with timezone.override("Europe/Berlin"):
        form = Form({}, initial={"at": old})
        form_data.fill(
            form, {"at": form_data.from_value(form.fields["at"], new)} if is_given else {}
        )
        assert (form.is_valid(), form.has_changed()) == (True, is_given)
    assert form.cleaned_data["at"] == (new if is_given else old)


def test_an_export_has_only_the_rows_whose_pages_its_user_may_open(site):
    def may_view(self, request, obj=None):
        return obj is None or obj.customer == "Mine"

    Order.objects.bulk_create(Order(number=name[0], customer=name) for name in ("Mine", "Theirs"))
    client = site(Order, verbs=["view"], has_view_permission=may_view, **ORDERS)
    assert export(client, Order) == ["number,customer", "M,Mine"]


def test_an_export_lacks_the_columns_that_are_hidden_from_its_user(site):
    def get_exclude(self, request, obj=None):
        return [] if request.user.is_superuser else ["customer"]

    Order.objects.create(number="1", customer="Secret")
    client = site(Order, get_exclude=get_exclude, **ORDERS)
    assert export(client, Order) == ["number", "1"]
    type(client.user).objects.update(is_superuser=True)
    assert export(client, Order) == ["number,customer", "1,Secret"]


def test_the_list_of_an_admin_that_takes_only_keywords(site, monkeypatch):
    stock = admin.ModelAdmin.changelist_view
    monkeypatch.setattr(
        admin.ModelAdmin,
        "changelist_view",
        lambda self, request, **given: stock(self, request, **given),
    )
    assert site(Order, **ORDERS).get("/admin/imports/order/").status_code == 200
