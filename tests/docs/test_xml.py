import pytest

from batchmeta import testing
from tests.docs.app_jobs import jobs_in
from tests.docs.pages import blocks
from tests.imports.models import Article

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_feed_is_loaded_once_despite_a_crash(tmp_path):
    job = jobs_in("tests.imports", "howto/xml").import_feed
    more = "".join(f'<product sku="C{n}"><price>{n or "x"}</price></product>' for n in range(1200))
    [feed] = blocks("howto/xml", "xml")
    (file := tmp_path / "feed.xml").write_text(feed.replace("</products>", f"{more}</products>"))
    with testing.crash_after(1):
        testing.run(job, file=file)
    assert 0 < Article.objects.count() < 1201
    testing.run(job, file=file)
    assert Article.objects.count() == 1201
    assert Article.objects.values_list("name", "price").get(sku="B7") == (
        "Saw & blade",
        19,
    )
