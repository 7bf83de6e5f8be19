"""The OpenAPI document and docs/reference/api.md, held against a live server."""

import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
import yaml
from django.contrib.auth import get_user_model
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from batchmeta import Cron, job, operations, testing
from batchmeta.api import problems, schema
from batchmeta.models import Job, SkippedItem
from project.atlas.models import Country
from tests.api.conftest import ok
from tests.api.test_runtime import add_worker, scrape
from tests.docs.pages import blocks
from tests.support.marks import not_on_contrary_site
from tests.support.processes import ROOT, database_url

DOCS = (ROOT / "docs/reference/api.md").read_text()
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def local_environment(**more):
    return {**os.environ, "no_proxy": "*", **more}


@pytest.mark.once
def test_the_document_is_valid_and_made_with_no_warning(api):
    schema.document.cache_clear()
    document = ok(api.get("schema/"))
    assert not GENERATOR_STATS
    validate_schema(document)
    schemas = document["components"]["schemas"].values()
    assert [None] not in [shape.get("enum") for shape in schemas], "Java's generator fails on it."
    assert document["servers"] == [{"url": "http://testserver/api/v1"}]


@pytest.mark.django_db(transaction=True)
@pytest.mark.once
@pytest.mark.db("postgresql", "mysql")
@pytest.mark.slow
def test_schemathesis_finds_no_error_and_no_mismatch(
    api, double, tally, running, live_server, tmp_path
):
    job(name="tick", schedule=Cron("0 3 * * *"))(lambda: None)
    operations.schedule("mine", "tick", Cron("0 4 * * *"))
    double.enqueue(number=1, fail=1)
    failed = tally.enqueue(label="a", fail=1)
    testing.drain(raise_errors=False)
    add_worker("alive", 600)
    # Most requests get real names and ids, so that they reach past a 400 or a 404.
    known = {
        "path.name": ["double", "tally", "default", "mine", "code:tick"],
        "path.job_id": [str(id) for id in Job.objects.values_list("job_id", flat=True)],
        "path.id": [
            *(running.execution_id, failed.current().execution_id),
            *SkippedItem.objects.values_list("step_execution", flat=True),
        ],
        "body.type": ["tick", "double"],
        "body.expression": ["0 3 * * *"],
    }
    config = [f"[dictionaries.d{n}]\nvalues = {values}" for n, values in enumerate(known.values())]
    config += ["[parameters]"]
    config += [f'"{k}" = {{dictionary = "d{n}", probability = 0.8}}' for n, k in enumerate(known)]
    (tmp_path / "schemathesis.toml").write_text("\n".join(config))

    root = f"{live_server.url}/api/v1"
    finished = subprocess.run(
        [
            *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
            *("run", f"{root}/schema/", f"--url={root}", "--max-redirects=0", "--no-color"),
            *(f"--header=Authorization: Token {api.token}", f"--checks={CHECKS}"),
            *("--suppress-health-check=all", "--generation-database=none"),
            *os.environ.get("SCHEMATHESIS", "--seed=1 --phases=fuzzing --max-examples=8").split(),
        ],
        cwd=tmp_path,
        env=local_environment(),
        capture_output=True,
        text=True,
    )
    print(finished.stdout, finished.stderr)
    assert finished.returncode == 0
    assert Job.objects.filter(type="tick").exists()


@pytest.mark.once
@not_on_contrary_site
def test_the_walk_through_prints_what_the_docs_say(processes, live_server, settings, tmp_path):
    get_user_model().objects.create_superuser("demo")
    script = "".join(blocks("reference/api", "bash", section="Walk-through"))
    expected = re.findall(r"^# (.*)$", script, re.MULTILINE)
    script = script.replace("http://127.0.0.1:8000", live_server.url)
    script = script.replace(".venv/bin/python manage.py", f"{sys.executable} {ROOT}/manage.py")
    site = {"VAR_DIR": str(settings.MEDIA_ROOT.parent), "DATABASE_URL": database_url()}
    processes.worker(env=site)
    finished = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=local_environment(DJANGO_SETTINGS_MODULE="project.settings", **site),
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert (finished.stdout.splitlines(), finished.stderr) == (expected, "")
    assert list(Country.objects.values_list("code", flat=True)) == ["IS"]


@pytest.mark.once
def test_the_docs_name_every_code_and_only_real_metrics(api, double):
    assert [code for code in problems.CODES if f"`{code}`" not in DOCS] == []
    double.enqueue(number=1)
    testing.drain()
    double.using(fair_key="waits").enqueue(number=2)
    cron = Cron("0 3 * * *", params={"number": 1}, expect_within=timedelta(seconds=1))
    operations.schedule("missed", double, cron)
    testing.tick(timedelta(days=2))
    real = {f"batchmeta_{name}" for name, *_ in scrape(api)}
    assert set(re.findall(r"`(batchmeta_\w+)`", DOCS)) == real
    [group] = yaml.safe_load(blocks("reference/api", "yaml")[-1])["groups"]
    assert len(group["rules"]) == 3
    assert {
        n for rule in group["rules"] for n in re.findall(r"batchmeta_\w+", rule["expr"])
    } <= real
