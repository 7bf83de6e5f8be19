"""`batch backfill` on a site that has skipped releases, whose models are ahead of its tables."""

from io import StringIO
from unittest.mock import patch

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, models
from django.test.utils import CaptureQueriesContext, isolate_apps

from batchmeta import batch_job, job
from batchmeta.writers import ModelWriter

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def memos():
    with isolate_apps("tests.docs"):

        class Desk(models.Model):  # noqa: DJ008
            name = models.CharField(max_length=20)

            class Meta:
                app_label = "docs"

        class Memo(models.Model):  # noqa: DJ008
            desk = models.ForeignKey(Desk, models.CASCADE)
            title = models.CharField(max_length=20)
            label = models.CharField(max_length=50, null=True)

            class Meta:
                app_label = "docs"

            def save(self, **options):
                self.label = f"{self.desk.name}: {self.title}"
                super().save(**options)

        with connection.schema_editor() as editor:
            editor.create_model(Desk)
            editor.create_model(Memo)
        desk = Desk.objects.create(name="IT")
        Memo.objects.bulk_create(Memo(desk=desk, title=f"t{n}") for n in range(10))
        for model in (Desk, Memo):
            model.add_to_class("later", models.TextField(default=""))
        # Copying an instance looks its model up in the global registry.
        with patch.dict(apps.all_models["docs"], memo=Memo, desk=Desk):
            yield Memo.objects
        apps.clear_cache()
        with connection.schema_editor() as editor:
            editor.delete_model(Memo)
            editor.delete_model(Desk)


def backfill(rows, processor=None):
    @batch_job(name="label")
    def label(run):
        writer = ModelWriter(rows.model, update_fields=["label"])
        run.chunks("label", reader=rows, processor=processor, writer=writer)

    call_command("batch", "backfill", "label", stdout=StringIO())


def assert_labelled(memos):
    assert sorted(memos.values_list("label", flat=True)) == [f"IT: t{n}" for n in range(10)]


@pytest.mark.parametrize(
    ("method", "names"),
    [
        ("all", []),
        ("only", ["label"]),
        ("defer", ["title"]),
        ("order_by", ["title"]),
        ("select_related", ["desk"]),
    ],
)
def test_a_model_with_its_own_save(memos, method, names):
    backfill(getattr(memos, method)(*names))
    assert_labelled(memos)


def test_a_plain_job(memos):
    @job(name="label")
    def label():
        for memo in memos.all():
            memo.save()

    call_command("batch", "backfill", "label", stdout=StringIO())
    assert_labelled(memos)


def test_no_row_is_read_on_its_own(memos):
    with CaptureQueriesContext(connection) as queries:
        backfill(memos.select_related("desk"))
    reads = [each for each in queries if each["sql"].startswith("SELECT")]
    assert 0 < sum("docs_memo" in each["sql"] for each in reads) < 10


def test_a_job_that_needs_the_column_fails_and_names_it(memos):
    with pytest.raises(CommandError, match=r"(?i)column.*later"):
        backfill(memos.all(), lambda memo: memo.later)
    assert not memos.exclude(label=None).exists()


def test_queries_are_whole_again_afterwards(memos):
    backfill(memos.all())
    with pytest.raises(DatabaseError, match="later"):
        memos.first()
