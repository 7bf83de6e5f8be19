"""Import and then undo leaves the tables as they were, except for what others did in between."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

import pytest
from django.db.models import signals
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from batchmeta import operations
from batchmeta import signals as batch_signals
from batchmeta.exceptions import OwnershipLost
from batchmeta.repository.orm import OrmRepository
from batchmeta.writers import Missing
from tests.imports.loading import finish, loader, tables
from tests.imports.models import Product, Shop, Tag

SKUS = st.sampled_from("ABCDEFGH")
CELLS = {
    "name": st.sampled_from(["a", "b", "x" * 60]),
    "price": st.sampled_from(["1", "2.50"]),
    "tags__name": st.sampled_from(["", "red", "red|blue", "blue"]),
    "barcode": st.sampled_from(["", "", "1", "2", "3"]),
    "replaces__sku": st.just("") | SKUS,
}
FILES = st.sets(st.sampled_from([*CELLS][1:])).flatmap(
    lambda names: st.lists(
        st.fixed_dictionaries({"sku": SKUS} | {name: CELLS[name] for name in ("name", *names)}),
        min_size=1,
        max_size=12,
    )
)
MISSING = [None, Missing(set={"price": 99}, limit=1.0), Missing(delete=True, limit=1.0)]
KILLS = st.sets(st.integers(0, 14), max_size=3)


@contextmanager
def killed(points):
    """Lose the worker at these points: just before a commit, or just after one."""
    numbers, save_step = count(), OrmRepository.save_step

    def maybe_die(**kwargs):
        if next(numbers) in points:
            raise OwnershipLost

    def save(*args, **kwargs):
        saved = save_step(*args, **kwargs)
        maybe_die()
        return saved

    batch_signals.after_chunk.connect(maybe_die)
    try:
        with mock.patch.object(OrmRepository, "save_step", save):
            yield
    finally:
        batch_signals.after_chunk.disconnect(maybe_die)


def rows():
    products = Product.objects.prefetch_related("tags")
    return {
        p.pk: (p.sku, p.name, p.price, p.barcode, p.replaces_id, {t.name for t in p.tags.all()})
        for p in products
    }


def site_code(**kwargs):
    """Sends every row the plain way."""


@pytest.mark.once
@pytest.mark.slow
class UndoTests(TestCase):
    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(
        stored=FILES,
        file=FILES,
        missing=st.sampled_from(MISSING),
        chunk_size=st.sampled_from([1, 3, None]),
        is_plain=st.booleans(),
        kills=st.tuples(KILLS, KILLS),
        edits=st.lists(st.tuples(SKUS, st.sampled_from(["edit", "link", "refer"])), max_size=2),
    )
    def test_import_and_undo(self, stored, file, missing, chunk_size, is_plain, kills, edits):
        shop = Shop.objects.create()
        Tag.objects.bulk_create(Tag(name=name) for name in ("red", "blue", "later"))
        options = {"key": ["shop", "sku"], "scope": {"shop": shop}, "null_values": [""]}
        finish(loader(Product, stored, **options).enqueue())
        before, rows_before = tables("imports"), rows()
        if is_plain:
            signals.pre_save.connect(site_code, Product)
        try:
            step = {"chunk_size": chunk_size}
            with killed(kills[0]):
                imported = finish(
                    loader(Product, file, step=step, missing=missing, **options).enqueue()
                )
            imported_rows, touched = rows(), self.edit(shop, edits)
            rows_between = rows()
            with killed(kills[1]):
                undone = finish(operations.undo(imported.execution.id))
        finally:
            signals.pre_save.disconnect(site_code, Product)

        after, kept = rows(), {skip.item["id"] for skip in undone.skips}
        assert undone.job.result["kept"] == len(undone.skips)
        if not touched:
            assert (tables("imports"), kept) == (before, set())
        for pk in touched:
            assert after.get(pk) == rows_between[pk]
        for pk in (rows_before.keys() | imported_rows.keys()) - kept - touched:
            assert after.get(pk) == rows_before.get(pk)

    def edit(self, shop, edits):
        """Return the rows that somebody has changed or added."""
        touched = set()
        for number, (sku, kind) in enumerate(edits):
            for product in Product.objects.filter(sku=sku):
                if kind == "edit":
                    product.name = "edited"
                    product.save()
                elif kind == "link":
                    product.tags.add(Tag.objects.get(name="later"))
                else:
                    product = Product.objects.create(shop=shop, sku=f"N{number}", replaces=product)
                touched.add(product.pk)
        return touched
