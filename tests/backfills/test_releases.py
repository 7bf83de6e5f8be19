"""The backfill recipe as a site that is deployed release by release."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.docs.pages import blocks
from tests.release.site import Site
from tests.schema.scratch import Scratch

pytestmark = [pytest.mark.db, pytest.mark.slow]

SETTINGS = """
import dj_database_url
SECRET_KEY = "test"
INSTALLED_APPS = ["batchmeta", "{app}"]
DATABASES = {{"default": dj_database_url.config()}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
"""
TENANTS = """
from tests.tenants.schemas.settings import *
SHARED_APPS = ["django_tenants", "tests.tenants.schemas.customers", "batchmeta"]
SHARED_APPS.append("django.contrib.contenttypes")
TENANT_APPS = ["shop"]
INSTALLED_APPS = SHARED_APPS + TENANT_APPS
ROOT_URLCONF, MIDDLEWARE = None, []
"""
MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = {}
    operations = [{}]
"""
INITIAL = """migrations.CreateModel("Customer", [
    ("id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )),
    ("email", models.EmailField(max_length=254)),
])"""
RECIPE = {re.search(r"^# shop/(\S+)$", block, re.M)[1]: block for block in blocks("howto/backfill")}


class Shop(Site):
    """Its app's name decides whether its migrations come before batchmeta's or after them."""

    def __init__(self, directory, database, app="shop"):
        super().__init__(directory, database.url, DJANGO_SETTINGS_MODULE="site_settings")
        self.environment["PYTHONDONTWRITEBYTECODE"] = "1"
        self.database, self.app = database, app
        (directory / app / "migrations").mkdir(parents=True)
        (directory / "site_settings.py").write_text(SETTINGS.format(app=app))
        self.write("migrations/__init__.py", "")
        self.write("migrations/0001_initial.py", MIGRATION.format([], INITIAL))
        self.write("models.py", RECIPE["models.py"].partition("    domain")[0])

    def write(self, name, text):
        (self.directory / self.app / name).write_text(text.replace('"shop', f'"{self.app}'))

    def add_customers(self, count, schema=""):
        rows = ", ".join(f"('me@Host{n}.example')" for n in range(count))
        self.database.sql(f"INSERT INTO {schema}{self.app}_customer (email) VALUES {rows}")

    def release_1(self):
        for name in ("models.py", "jobs.py", "migrations/0002_domain.py"):
            self.write(name, RECIPE[name])

    def release_2(self):
        self.release_1()
        self.write("models.py", RECIPE["models.py"].replace(", null=True", ""))
        name = "migrations/0003_domain_required.py"
        self.write(name, RECIPE[name])

    def release_3(self):
        """It has one more column."""
        self.release_2()
        field = "models.CharField(max_length=20, default='')"
        with (self.directory / self.app / "models.py").open("a") as models:
            models.write(f"    phone = {field}\n")
        add = f"migrations.AddField('customer', 'phone', {field})"
        after = '[("shop", "0003_domain_required")]'
        self.write("migrations/0004_phone.py", MIGRATION.format(after, add))

    def each(self, *commands):
        """Run several commands in one process."""
        calls = "".join(f"call(*{command.split()}); " for command in commands)
        code = f"from django.core.management import call_command as call; {calls}"
        return self.manage("shell", "--no-imports", "-c", code)

    def refusal(self):
        command = [sys.executable, "-m", "django", "migrate"]
        ended = subprocess.run(
            command, cwd=self.directory, env=self.environment, capture_output=True, text=True
        )
        assert ended.returncode == 1
        assert "Traceback" not in ended.stderr
        return ended.stderr

    def obey(self, refusal):
        commands = re.findall(r"^    python manage\.py (.*)$", refusal, re.M)
        for command in commands:
            self.manage(*shlex.split(command))
        return commands

    def statuses(self):
        return [row[0] for row in self.database.sql("SELECT status FROM batch_jobs ORDER BY id")]

    def assert_required(self, count):
        table = f"{self.app}_customer"
        domains = self.database.sql(f"SELECT domain FROM {table} ORDER BY id")
        assert domains == [(f"host{n}.example",) for n in range(count)]
        assert not {each.name: each for each in self.database.columns(table)}["domain"].null_ok


@pytest.fixture
def database(django_db_setup, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("releases", tmp_path) as made:
        yield made


def test_two_releases_with_a_worker_between(database, tmp_path):
    shop = Shop(tmp_path, database)
    shop.manage("migrate")
    shop.add_customers(600)

    shop.release_1()
    printed = shop.each("sqlmigrate shop 0002", "migrate --plan", "migrate --fake", "batch jobs")
    assert printed.count("Enqueue job backfill_domains for shop.Customer") == 2
    assert shop.statuses() == []
    shop.each("migrate shop 0001 --fake", "migrate")
    assert shop.statuses() == ["QUEUED"]
    shop.manage("batch", "worker", "--burst", "--processes=0")

    shop.release_2()
    shop.each("makemigrations --check shop", "batch prune --older-than=1s", "migrate")
    shop.assert_required(600)

    shop.each("migrate shop 0001", "migrate shop 0002")
    shop.each("batch backfill backfill_domains", "migrate")
    shop.assert_required(600)
    assert shop.statuses() == ["COMPLETED", "COMPLETED"]


def test_a_site_that_skips_releases_and_has_only_now_installed_batchmeta(database, tmp_path):
    shop = Shop(tmp_path, database, "accounts")
    shop.manage("migrate", "accounts")
    shop.add_customers(3)
    shop.release_3()
    with (tmp_path / "accounts/models.py").open("a") as models:
        models.write("    def save(self, **options): super().save(**options)\n")
    assert "also has phone, which a later migration adds" in (refusal := shop.refusal())
    assert shop.obey(refusal) == ["migrate batchmeta", "batch backfill backfill_domains"]
    shop.manage("migrate")
    shop.assert_required(3)
    assert shop.statuses() == ["COMPLETED"]


def test_migrations_that_run_before_batchmetas_newest(database, tmp_path):
    shop = Shop(tmp_path, database, "accounts")
    shop.each("migrate accounts", "migrate batchmeta 0003")
    shop.add_customers(3)
    shop.release_1()
    shop.manage("migrate")
    assert shop.statuses() == ["QUEUED"]

    shop.release_2()
    assert "is QUEUED" in shop.refusal()
    shop.each("batch backfill backfill_domains", "migrate batchmeta 0004")
    assert re.search(r"accounts\.0003.*batchmeta\.0005", shop.manage("migrate"), re.S)
    shop.assert_required(3)


def test_a_squashed_migration_installs_anew_without_the_job(database, tmp_path):
    shop = Shop(tmp_path, database)
    shop.release_3()
    (tmp_path / "shop/jobs.py").unlink()
    shop.manage("squashmigrations", "shop", "0004", "--noinput", "--squashed-name=all")
    squashed = (tmp_path / "shop/migrations/0001_all.py").read_text()
    assert re.findall(r"(?:batchmeta\.backfills|migrations)\.(\w+)\(", squashed) == [
        *("CreateModel", "EnqueueJob", "RequireJob", "AlterField", "AddField")
    ]
    assert "0001_all... OK" in shop.manage("migrate")
    shop.assert_required(0)
    assert shop.statuses() == []
    shop.manage("migrate", "shop", "zero")


@pytest.mark.db("postgresql")
def test_each_schema_of_django_tenants_has_its_own_job(database, tmp_path):
    shop = Shop(tmp_path, database)
    (tmp_path / "site_settings.py").write_text(TENANTS)
    set_up = """
from django.core.management import call_command
from django.db import connection
from tests.tenants.schemas.customers.models import Customer
call_command("migrate", "--shared")
with connection.schema_editor() as editor:
    editor.create_model(Customer)
for name in "abc":
    Customer(schema_name=name).save()
"""
    shop.manage("shell", "--no-imports", "-c", set_up)
    shop.add_customers(2, "a.")
    shop.add_customers(3, "c.")
    shop.release_1()
    shop.manage("migrate")
    assert sorted(database.sql("SELECT tenant FROM batch_jobs")) == [("a",), ("c",)]

    shop.release_2()
    commands = shop.obey(shop.refusal()) + shop.obey(shop.refusal())
    assert sorted(commands) == [
        f"tenant_command batch backfill backfill_domains --schema={name}" for name in "ac"
    ]
    shop.manage("migrate")
    assert database.sql("SELECT count(domain) FROM c.shop_customer") == [(3,)]
    assert shop.statuses() == ["COMPLETED", "COMPLETED"]
