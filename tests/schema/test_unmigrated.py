"""With migrations switched off, as pytest's --nomigrations and TEST's MIGRATE do."""

import pytest
from django.apps import apps
from django.core.management import call_command

from batchmeta import batch_job, job
from batchmeta.models import Job
from tests.schema.scratch import Scratch

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True), pytest.mark.slow]


class OnlyDefault:
    def allow_migrate(self, db, app_label, **hints):
        return db == "default"


def test_the_tables_are_those_of_the_migrations_and_jobs_run(scratch, settings, tmp_path):
    with Scratch("migrated", tmp_path) as other:
        settings.BATCHMETA = {"DATABASE": other.alias}
        other.migrate()
        relations = other.relations()

    settings.BATCHMETA = {"DATABASE": scratch.alias}
    settings.MIGRATION_MODULES = {config.label: None for config in apps.get_app_configs()}
    settings.DATABASE_ROUTERS = [OnlyDefault()]
    for _ in range(2):
        call_command("migrate", database=scratch.alias, run_syncdb=True, verbosity=0)
    assert scratch.relations() == relations

    @batch_job
    def count(run):
        run.chunks("count", reader=range(3), writer=len)

    assert count.run().status == "COMPLETED"
    keyed = job(name="keyed")(lambda: None)
    for key in ("a", "A", "a ", "a"):
        keyed.using(idempotency_key=key).enqueue()
    assert Job.objects.filter(type="keyed").count() == 3
