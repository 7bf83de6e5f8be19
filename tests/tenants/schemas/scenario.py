"""Runs in a process of the site's, beside a real worker."""

import re
from datetime import timedelta

from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test import Client, override_settings
from django_tenants.utils import schema_context

from batchmeta import Cron, operations, testing
from batchmeta.models import Job
from tests.support.processes import wait_until
from tests.tenants.schemas.customers.models import Customer, Domain
from tests.tenants.schemas.store import jobs
from tests.tenants.schemas.store.models import Product

ROOT = "/admin/store/product/"
TENANTS = ("a", "b")


def set_up():
    call_command("migrate_schemas", "--shared", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Customer)
        editor.create_model(Domain)
    for name in ("public", *TENANTS):
        (customer := Customer(schema_name=name)).save(verbosity=0)
        Domain.objects.create(tenant=customer, domain=f"{name}.example.com")
        with schema_context(name):
            clerk = User.objects.create(username=f"clerk-{name}", is_staff=True)
            clerk.user_permissions.set(Permission.objects.all())
            if name in TENANTS:
                with connection.schema_editor() as editor:
                    editor.create_model(Product)


def run():
    admin_pages()
    each_kind_of_job()
    print("All is well.")


def settle():
    wait_until(lambda: not Job.objects.live().exists())


def as_each(work, names=TENANTS):
    results = []
    for name in names:
        with schema_context(name):
            results.append(work())
    return results


def logged_in(name):
    client = Client(headers={"host": f"{name}.example.com"})
    with schema_context(name):
        client.force_login(User.objects.get(pk=1))
    return client


def load(client, rows):
    upload = SimpleUploadedFile("in.csv", f"sku,name\n{rows}".encode())
    shown = client.post(f"{ROOT}import/", {"job-table": upload}).text
    kept = re.search(r'name="job-table_kept" value="(.*?)"', shown)[1]
    answer = client.post(f"{ROOT}import/", {"job-table_kept": kept, "click": "same"})
    if "imported before" in answer.text:
        return None
    preview = answer.url
    settle()
    page = client.post(f"{preview}do/confirm/").url
    settle()
    return page


def admin_pages():
    a, b, operator = map(logged_in, [*TENANTS, "public"])
    same = "".join(f"S{number},Same\n" for number in range(1200))
    assert all([load(a, same), load(b, same)])
    assert load(a, same) is None
    imported = load(a, "S1,Hush\n")
    assert as_each(lambda: Product.objects.filter(name="Same").count()) == [1199, 1200]

    exported = a.post(f"{ROOT}export/", {"format": "csv"}).url
    settle()
    for page in (imported, exported):
        job_id = page.split("/")[-2]
        for url in (f"{page}files/1/", f"/api/v1/jobs/{job_id}/files/{1 + (page == exported)}/"):
            assert b"S1,Hush" in a.get(url).getvalue()
            assert b.get(url).status_code in (302, 404)
        for client in (a, b):
            listed = client.get(f"{ROOT}import/").text + client.get(f"{ROOT}export/").text
            assert (page in listed) == (client is a)
    counts = [len(client.get("/api/v1/jobs/").json()["results"]) for client in (a, b, operator)]
    assert counts == [5, 2, 7]
    assert a.get("/api/v1/jobs/", headers={"host": "public.example.com"}).status_code in (401, 403)
    # With shared users, that clerk could be any tenant's.
    with override_settings(TENANT_APPS=["tests.tenants.schemas.store"]):
        for url in ("/api/v1/jobs/", "/admin/batchmeta/job/"):
            assert (operator.get(url).status_code, b.get(url).status_code) == (403, 200)
        with schema_context("public"):
            User.objects.update(is_superuser=True)
        assert len(operator.get("/api/v1/jobs/").json()["results"]) == 7
    connection.set_schema_to_public()


def each_kind_of_job():
    filled = as_each(jobs.fill.enqueue)
    as_each(lambda: jobs.add.enqueue_many({"sku": f"many-{n}"} for n in range(3)))
    as_each(lambda: operations.schedule("n", "add", Cron("0 3 1 1 *", params={"sku": "tick"})))
    testing.tick(timedelta(days=367))
    names = ("a", "b", "public", "a")
    awaited = as_each(jobs.interleaved.enqueue, names)
    settle()
    ended = [each.current() for each in filled]
    assert [(each.result, each.attempt_number) for each in ended] == [(30, 2)] * 2, ended[0].error
    assert as_each(lambda: Product.objects.exclude(sku__startswith="S").count()) == [36, 36]
    expected = [[name, name, name.replace("public", "")] for name in names]
    assert [each.current().result for each in awaited] == expected

    plain = as_each(jobs.where.enqueue, names * 3)
    gone = jobs.where.using(labels={"tenant": "gone"}).enqueue()
    settle()
    schemas, classes, sessions = zip(*(each.current().result for each in plain), strict=True)
    assert (schemas, classes[:2]) == (names * 3, ("Customer", "Customer"))
    assert len(set(sessions)) < 6, "A worker keeps its connections."
    assert "No tenant has the schema 'gone'" in gone.current().reason
