"""The pages on importing do what they say."""

import io
import re

import openpyxl
import pytest
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from batchmeta import operations, testing
from tests.catalog import models as catalog
from tests.docs.app_jobs import jobs_in
from tests.docs.pages import blocks, module
from tests.imports.models import Brand, Order, Product, Shop, Tag

pytestmark = [pytest.mark.django_db, pytest.mark.once]


@pytest.fixture
def shop(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
    return Shop.objects.create(name="first")


@pytest.fixture
def jobs():
    return jobs_in("tests.imports", "howto/import-job")


def test_an_import_its_preview_and_an_export(jobs, shop, tmp_path, capsys):
    Brand.objects.create(shop=shop, code="x")
    Tag.objects.bulk_create([Tag(name="new"), Tag(name="sale")])
    path = tmp_path / "in.csv"
    path.write_text("sku,name,price,brand__code,tags__name\n007,Tea,1.50,x,new|sale\n")
    given = {"import_products": jobs.import_products, "path": path, "shop": shop}
    preview = module("howto/import-job", "preview=True", **given).preview
    testing.drain()
    confirmed = module("howto/import-job", "operations.confirm", preview=preview)
    assert (capsys.readouterr().out, Product.objects.count()) == ("1\n", 0)
    module("howto/import-job", "date_format=", Table=jobs.Table, **given)
    assert [job.job_id for job in testing.drain()] == [confirmed.job.job_id]
    assert Product.objects.get(brand__code="x").tags.count() == 2

    export = jobs.export_products.enqueue()
    testing.drain()
    [file] = operations.follow(export.job_id).files
    sheet = openpyxl.load_workbook(io.BytesIO(file.response().getvalue())).active
    assert list(sheet.values) == [("sku", "name", "price"), ("007", "Tea", 1.5)]


def test_the_admin_classes_pass_their_checks():
    found = {}
    for block in blocks("howto/importing"):
        if "(ImportExportMixin" in block:
            exec(re.sub(r"from \.models.*|@admin.register.*", "", block), found)
    for number, name in enumerate(["ProductAdmin", "TenantProductAdmin"]):
        assert found[name](Product, admin.AdminSite(name=f"site{number}")).check() == []


@pytest.mark.parametrize("ending", ["", "1004,Inn,A1,1,2\n", "1004,Inn,A1,1"])
def test_orders_are_written_or_skipped_whole(tmp_path, ending):
    page = jobs_in("tests.imports", "howto/orders")
    [rows] = blocks("howto/orders", "csv")
    (path := tmp_path / "in.csv").write_text(
        f"{rows.lstrip()}1003,Cafe,A1,1,2\n1003,Cafe,B7,many,2\n{ending}"
    )
    [load] = operations.outcomes(testing.run(page.import_orders, table=path).id)
    assert [(o.number, o.lines.count()) for o in Order.objects.order_by("number")] == [
        ("1001", 2),
        ("1002", 1),
    ]
    assert (load.skips[0].line, len(list(load.skips.rows()))) == (5, 3 + bool(ending))


def test_an_upload_in_ones_own_view(jobs, shop, settings, django_user_model, monkeypatch):
    upload, status = blocks("howto/upload-view", "django")
    templates = {"shop/upload.html": upload, "shop/status.html": status}
    loaders = [("django.template.loaders.locmem.Loader", templates)]
    settings.TEMPLATES = [
        {**settings.TEMPLATES[0], "APP_DIRS": False, "OPTIONS": {"loaders": loaders}}
    ]
    settings.ROOT_URLCONF = module("howto/upload-view")
    monkeypatch.setattr(django_user_model, "shop_id", shop.pk, raising=False)
    own, other = Client(), Client()
    own.force_login(django_user_model.objects.create_user("own"))
    other.force_login(django_user_model.objects.create_user("other"))

    def send(name):
        file = SimpleUploadedFile(name, b"sku,name,price\nA,Tea,1\nB,Cake,free\n")
        return own.post("/import/", {"file": file, "encoding": "utf-8", "decimal_separator": "."})

    page = send("list.csv").url
    assert "refresh" in own.get(page).text
    testing.drain()
    assert "1 written, 1 skipped" in own.get(page).text
    assert b"B,Cake,free" in own.get(f"{page}?skipped").getvalue()
    assert other.get(page).status_code == 404
    assert "already complete" in send("list (1).csv").text


def test_an_import_that_deactivates_missing_rows_is_undone(tmp_path):
    products = catalog.Product.objects
    products.bulk_create(catalog.Product(sku=n, name="Tea", price=1) for n in range(10))
    (path := tmp_path / "in.csv").write_text("sku,price\n" + "".join(f"{n},2\n" for n in range(9)))
    jobs_in("tests.catalog", "howto/live-tables").import_prices.enqueue(table=path)
    [job] = testing.drain()
    assert set(products.values_list("price", "active")) == {(2, True), (1, False)}

    module("howto/live-tables", "operations.undo", execution_id=job.execution_id)
    testing.drain()
    assert set(products.values_list("price", "active")) == {(1, True)}
