"""`ModelWriter` goes through the site's own code, once for each row, and never in a preview."""

import io
from collections import Counter

import pytest
from django import forms
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import F
from django.db.models.signals import post_save, pre_save
from django.test.utils import CaptureQueriesContext

from batchmeta import Retry, Skip, batch_job, testing
from batchmeta.exceptions import OutputError, TransactionBroken
from batchmeta.models import StepExecution
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from tests.admin.pages import read
from tests.catalog.models import Brand, Product
from tests.engine.jobs import one_step, outcome
from tests.oracle.models import Kit, Page, Person, Post, Stock
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db
BY_CODE = {"on_conflict": "update", "unique_fields": ["code"]}


@pytest.fixture
def receive(request):
    def connect(signal, sender, action=lambda instance: None):
        def receiver(instance, **kwargs):
            seen.append(instance)
            action(instance)

        seen = []
        signal.connect(receiver, sender, weak=False)
        request.addfinalizer(lambda: signal.disconnect(receiver, sender))
        return seen

    return connect


def load(items, writer, **options):
    skip = Skip(IntegrityError, DataError, ValidationError, KeyError, limit=None)
    testing.run(
        one_step(**{"reader": items, "writer": writer, "chunk_size": 100, "skip": skip, **options})
    )
    return outcome()


def stored(model, *names):
    return list(model._base_manager.order_by("pk").values_list(*names, flat=len(names) == 1))


def test_save_fills_a_unique_slug():
    loaded = load([{"title": title} for title in ("Oak", "Elm", "OAK")], ModelWriter(Post))
    assert (stored(Post, "slug"), loaded.created_count, loaded.skip_count) == (["oak", "elm"], 2, 1)


def test_a_field_that_save_leaves_empty_is_refused_before_any_receiver(receive, tmp_path):
    saved = receive(post_save, Post)
    [skip] = load([{"slug": "a"}], ModelWriter(Post)).skips
    assert (list(skip.errors), saved, stored(Post, "slug")) == (["title"], [], [])
    (path := tmp_path / "in.csv").write_text("slug,views\na,1\n")
    with pytest.raises(OutputError, match="needs 'title', but no column"):
        ModelWriter(Post)(list(CsvReader(path).read(None)))


def test_bulk_passes_over_save_and_receivers(receive):
    saved = receive(post_save, Post)
    writer = ModelWriter(Post, bulk=True, on_conflict="update", unique_fields=["slug"])
    load([{"title": "Oak", "slug": "a"}, {"title": "Elm"}], writer)
    writer([Post(slug="a", title="Ash", views=F("views") + 1)])
    assert (stored(Post, "title", "views"), saved) == ([("Ash", 1)], [])


def writes(item):
    Row.objects.create(number=int(item["sku"]))
    return item


@pytest.mark.parametrize(
    "how",
    [
        lambda writer: {},
        lambda writer: {"processor": dict},
        lambda writer: {"processor": writes},
        lambda writer: {"writer": [writer, list]},
        lambda writer: {"writer": [writer, list], "processor": dict},
        lambda writer: {"retry": Retry(TimeoutError, backoff=0)},
    ],
)
def test_save_is_called_once_however_many_neighbours_are_bad(receive, how):
    saved = receive(pre_save, Stock, lambda row: {}[row.sku] if row.sku.endswith("7") else None)
    items = [{"sku": str(n), "reserved": {3: 1, 5: "x"}.get(n % 10, 0)} for n in range(40)]
    options = how(writer := ModelWriter(Stock))
    loaded = load(items, options.pop("writer", writer), **options)
    assert Counter(row.sku for row in saved) == Counter(str(n) for n in range(40) if n % 10 != 5)
    good = [n for n in range(40) if n % 10 not in (3, 5, 7)]
    assert ([*map(int, stored(Stock, "sku"))], loaded.created_count) == (good, 28)
    assert stored(Row, "number") == (good if options.get("processor") is writes else [])


def test_a_retry_saves_only_its_own_row_again(receive):
    def flaky(row):
        if row.sku == "b" and len(saved) < 4:
            raise TimeoutError

    saved = receive(pre_save, Stock, flaky)
    load([{"sku": sku} for sku in "abc"], ModelWriter(Stock), retry=Retry(TimeoutError, backoff=0))
    assert ([row.sku for row in saved], stored(Stock, "sku")) == ([*"abbbc"], [*"abc"])


def test_a_processor_that_remembers_sees_each_item_once(receive):
    def first_only(item):
        if item["sku"] not in seen:
            seen.add(item["sku"])
            return writes(item)
        return None

    seen = set()
    receive(post_save, Stock)
    load([{"sku": sku} for sku in "1213"], ModelWriter(Stock), processor=first_only)
    assert stored(Stock, "sku") == [*"123"]


def test_a_row_that_an_earlier_save_changed_is_not_saved_from_a_stale_copy(receive):
    Stock.objects.bulk_create(Stock(sku=sku, stock=10) for sku in "abc")
    receive(
        post_save, Stock, lambda row: Stock.objects.exclude(pk=row.pk).update(stock=F("stock") + 1)
    )
    load(
        [{"sku": sku, "reserved": 1} for sku in "abc"],
        ModelWriter(Stock, on_conflict="update", unique_fields=["sku"]),
    )
    assert stored(Stock, "stock") == [12, 12, 12]


def test_nor_is_a_related_row(receive):
    def count(product):
        product.brand.name += "+"
        product.brand.save()

    Brand.objects.create(code="b")
    receive(post_save, Product, count)
    load([{"sku": sku, "name": "n", "brand__code": "b"} for sku in "abc"], ModelWriter(Product))
    assert stored(Brand, "name") == ["+++"]


def test_a_chunks_stored_and_related_rows_take_one_query_each(receive):
    def selects(count):
        items = [{"sku": str(n), "name": "m", "brand__code": str(n % 5)} for n in range(count)]
        with CaptureQueriesContext(connection) as queries:
            ModelWriter(Product, on_conflict="update", unique_fields=["sku"])(items)
        return sum("SELECT" in query["sql"] for query in queries)

    receive(post_save, Product)
    Brand.objects.bulk_create(Brand(code=str(n)) for n in range(5))
    Product.objects.bulk_create(Product(sku=str(n), name="n") for n in range(30))
    assert selects(30) == selects(3) == 2 + connection.features.has_select_for_update


def test_a_swallowed_database_error_is_not_counted_as_written(receive):
    def careless(row):
        try:
            Stock.objects.create(sku=None) if row.sku else None
        except IntegrityError:
            return

    receive(post_save, Stock, careless)
    with pytest.raises(TransactionBroken, match="caught a database error"):
        testing.run(
            one_step(reader=[{"sku": "a"}], writer=ModelWriter(Stock), skip=Skip(Exception))
        )
    assert (outcome().status, stored(Stock, "sku")) == ("FAILED", [])


@pytest.mark.parametrize("way", ["bulk", "plain"])
class TestManagersAndChoices:
    @pytest.fixture(autouse=True)
    def _rows(self, receive, way):
        Page.objects.create(code="gone", title="old", hidden=True)
        Person.objects.bulk_create([Person(name="in"), Person(name="out", active=False)])
        if way == "plain":
            receive(post_save, Page)

    def test_a_hidden_row_is_neither_updated_nor_named(self):
        items = [{"code": "gone", "title": "new"}, {"code": "a", "parent__code": "gone"}]
        errors = [skip.error for skip in load(items, ModelWriter(Page, **BY_CODE)).skips]
        assert ["already in use" in errors[0], "No page has code" in errors[1]] == [True, True]
        assert stored(Page, "title") == ["old"]

    def test_unless_the_writer_is_given_it(self):
        every = Page.all_objects.all()
        writer = ModelWriter(Page, queryset=every, related={"parent": every}, **BY_CODE)
        load([{"code": "gone", "title": "new"}, {"code": "a", "parent__code": "gone"}], writer)
        assert stored(Page, "title", "parent__code") == [("new", None), ("", "gone")]

    def test_an_instance_is_saved_whatever_hides_it(self):
        page = Page.all_objects.get()
        page.title, page.owner = "new", Person.objects.get(name="out")
        assert load([page], ModelWriter(Page, update_fields=["title", "owner"])).updated_count == 1
        assert stored(Page, "title", "owner__name") == [("new", "out")]

    def test_limit_choices_to_applies(self):
        load([{"code": name, "owner__name": name} for name in ("in", "out")], ModelWriter(Page))
        assert stored(Page, "code") == ["gone", "in"]

    def test_a_key_that_finds_two_rows_is_an_error(self):
        Page.objects.bulk_create(Page(code=code, title=code[0]) for code in ("a1", "a2", "b1"))
        options = {"unique_fields": ["title"], "update_fields": ["hidden"]}
        writer = ModelWriter(Page, queryset=Page.objects.all(), **options)
        [skip] = load([{"title": title, "hidden": True} for title in "ab"], writer).skips
        assert "More than one page has title “a”" in skip.error
        assert stored(Page, "hidden") == [True, False, False, True]


def test_a_row_may_be_false(receive, monkeypatch):
    for model in (Product, Brand):
        monkeypatch.setattr(model, "__len__", lambda self: 0, raising=False)
    receive(post_save, Product)
    Product.objects.create(sku="a", name="old", brand=Brand.objects.create(code="b"))
    items = [{"sku": sku, "name": "new", "brand__code": "b"} for sku in "aab"]
    options = {"on_conflict": "update", "unique_fields": ["sku"], "skip_unchanged": True}
    assert [*load(items, ModelWriter(Product, **options)).row_counts().values()] == [1, 1, 1]
    assert stored(Product, "name", "brand__code") == [("new", "b")] * 2


def test_a_refused_rows_callbacks_go_with_it_and_its_neighbours_stay(
    receive, django_capture_on_commit_callbacks
):
    def act(row):
        transaction.on_commit(lambda: committed.append(row.sku))
        if row.sku == "nul":
            with connection.cursor() as cursor:
                cursor.execute("SELECT %s, %s", [1])  # The driver refuses it, and sends nothing.

    committed = []
    receive(pre_save, Stock, act)
    items = [{"sku": "a"}, {"sku": "nul"}, {"sku": "a"}, {"sku": "b"}]
    with django_capture_on_commit_callbacks(execute=True):
        report = ModelWriter(Stock).write_each(items, lambda error: True)
    assert ([*report.refused], committed, stored(Stock, "sku")) == ([1, 2], [*"ab"], [*"ab"])


def test_a_model_with_two_tables_is_inserted_and_takes_no_stored_parent():
    taken = Stock.objects.create(sku="old")
    items = [{"sku": "a", "parts": 2}, {"id": taken.pk, "sku": "b"}]
    assert load(items, ModelWriter(Kit)).skip_count == 1
    assert (stored(Kit, "sku", "parts"), stored(Stock, "sku")) == ([("a", 2)], ["old", "a"])


TRIGGERS = {
    "postgresql": [
        "CREATE FUNCTION drop_row() RETURNS trigger AS 'BEGIN RETURN NULL; END' LANGUAGE plpgsql",
        "CREATE TRIGGER drops BEFORE INSERT ON oracle_page FOR EACH ROW "
        "WHEN (NEW.title = 'drop') EXECUTE FUNCTION drop_row()",
    ],
    "sqlite": [
        "CREATE TRIGGER drops BEFORE INSERT ON oracle_page WHEN NEW.title = 'drop' "
        "BEGIN SELECT RAISE(IGNORE); END"
    ],
}


@pytest.mark.skipif(connection.vendor not in TRIGGERS, reason="Its triggers cannot drop a row.")
@pytest.mark.parametrize("how", ["bulk", "no copy", "links", "plain"])
def test_a_row_that_a_trigger_drops_is_not_counted_as_created(receive, how):
    with connection.cursor() as cursor:
        for statement in TRIGGERS[connection.vendor]:
            cursor.execute(statement)
    if how == "plain":
        receive(post_save, Page)
    links = {"readers": ""} if how == "links" else {}
    items = [{"code": str(n), "title": "keep" if n % 10 else "drop", **links} for n in range(100)]
    loaded = load(items, ModelWriter(Page, copy=how != "no copy"))
    assert (loaded.created_count, loaded.unchanged_count, Page.objects.count()) == (90, 10, 90)


def preview_of(job):
    preview = job.using(preview=True).enqueue()
    testing.drain()
    return preview.current().result


def dry_run_of(job):
    call_command("batch", "run", job.name, "--dry-run", stdout=(out := io.StringIO()))
    return " ".join(out.getvalue().split())


def test_a_preview_and_a_dry_run_call_no_save_and_no_receiver(receive):
    Post.objects.create(title="Old", slug="old")
    seen = receive(pre_save, Post)
    items = [{"title": "Oak"}, {"title": "Elm"}, {"title": "x", "slug": "old"}, {"title": "x" * 30}]
    job = one_step(reader=items, writer=ModelWriter(Post), skip=Skip(Exception), chunk_size=9)
    report = preview_of(job)["load"]
    assert (report["created"], report["skipped"], report["failure"]) == (2, 2, None)
    assert report["changes"][0]["fields"] == {"title": [None, "Oak"]}
    assert "oracle.Post is written row by row, because Post has its own save()" in dry_run_of(job)
    assert (seen, stored(Post, "slug")) == ([], ["old"])


@pytest.mark.parametrize("bulk", [False, True])
@pytest.mark.parametrize("rehearse", [preview_of, dry_run_of])
def test_neither_stores_a_file(settings, tmp_path, rehearse, bulk):
    settings.MEDIA_ROOT = tmp_path
    page = lambda code: Page(code=code, file=ContentFile(b"x", "x.txt"))  # noqa: E731

    @batch_job
    def job(run):
        run.chunks("load", reader=["a"], processor=page, writer=ModelWriter(Page, bulk=bulk))
        run.step("more", lambda step: ModelWriter(Page, bulk=bulk)([page("b")]))

    rehearse(job)
    assert list(tmp_path.iterdir()) == []
    testing.run(job)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_dry_runs_later_step_finds_what_an_earlier_one_would_save(receive):
    @batch_job
    def job(run):
        run.chunks("brands", reader=[{"code": "b"}], writer=ModelWriter(Brand))
        products = [{"sku": "a", "name": "a", "brand__code": "b"}]
        run.chunks("products", reader=products, writer=ModelWriter(Product))

    seen = receive(post_save, Brand)
    assert ("catalog.Product is written in bulk" in dry_run_of(job), seen) == (True, [])


def test_the_steps_page_says_which_way_it_took(admin_client):
    load([{"title": "Oak"}], ModelWriter(Post))
    page = read(admin_client, f"stepexecution/{StepExecution.objects.get().pk}/change/")
    assert "oracle.Post is written row by row, because Post has its own save()." in page


class ProductForm(forms.ModelForm):
    discount = forms.IntegerField(required=False)
    is_free = forms.BooleanField(required=False)

    class Meta:
        model = Product
        fields = ["sku", "name", "price", "active", "checked", "details", "brand"]
        field_classes = {"checked": forms.SplitDateTimeField}

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.fields["brand"].queryset = Brand.objects.filter(country="GB")

    def clean_price(self):
        if (price := self.cleaned_data["price"]) and price > 100:
            raise ValidationError("Too dear.")
        return price

    def save(self):
        self.instance.stock = (
            0 if self.cleaned_data["is_free"] else self.cleaned_data["discount"] or 1
        )
        return super().save()


class TestForms:
    def writer(self, **options):
        return ModelWriter(
            Product, form=ProductForm, on_conflict="update", unique_fields=["sku"], **options
        )

    def test_the_form_validates_and_saves(self):
        for country in ("US", "GB"):
            Brand.objects.create(code=country, name="Acme", country=country)
        items = [
            {"sku": "a", "name": "a", "brand__name": "Acme", "discount": "5", "is_free": "no"},
            {"sku": "b", "name": "b", "price": "101"},
            {"sku": "c", "name": "c", "brand__code": "US"},
            {"sku": "d", "name": "d", "active": "no", "is_free": "yes"},
            {"sku": "e"},
        ]
        loaded = load(items, self.writer())
        assert [[*skip.errors] for skip in loaded.skips] == [["price"], ["brand"], ["name"]]
        assert stored(Product, "brand__code", "stock", "active") == [
            ("GB", 5, True),
            (None, 0, False),
        ]

    def test_what_an_item_lacks_stays_as_it_is(self):
        whole = {"sku": "a", "name": "a", "active": False, "checked": "2026-01-31 08:30:00.123456"}
        self.writer()([whole | {"details": {"a": [1]}, "price": "2.50"}])
        before = stored(Product, "price", "active", "checked", "details")
        assert (before[0][2].microsecond, before[0][3]) == (123456, {"a": [1]})
        loaded = load(
            [{"sku": "a", "name": "b"}, whole | {"name": "b"}], self.writer(skip_unchanged=True)
        )
        assert (loaded.updated_count, loaded.unchanged_count) == (1, 1)
        assert stored(Product, "price", "active", "checked", "details") == before

    def test_mistakes_are_refused_at_once(self):
        with pytest.raises(OutputError, match="ProductForm has no column for 'weight'"):
            self.writer()([{"sku": "a", "name": "a", "weight": 1}])
        with pytest.raises(OutputError, match="takes dicts, not Product"):
            self.writer()([Product(sku="a")])
        with pytest.raises(ImproperlyConfigured, match="ModelForm class of that model"):
            ModelWriter(Brand, form=ProductForm)
        with pytest.raises(ImproperlyConfigured, match="would ignore form="):
            self.writer(bulk=True)
