"""Jobs' parameters in the OpenAPI document, and a client that is generated from it."""

import io
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from importlib import import_module
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from drf_spectacular.validation import validate_schema
from pydantic import Field

from batchmeta import Run, Secret, Table, batch_job, job, testing
from batchmeta.models import Job
from batchmeta.writers import CsvWriter
from tests.api.conftest import ok

pytestmark = pytest.mark.once


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Part:
    title: str
    parts: list["Part"] = field(default_factory=list)


@pytest.fixture
def received():
    """Defines jobs with parameters of many kinds. The list gets what `order` is called with."""
    calls = []

    @job(name="shop.order")
    def order(
        count: Annotated[int, Field(gt=0)],
        day: date,
        part: Part,
        at: datetime | None = None,
        key: UUID | None = None,
        price: Decimal = Decimal("1.50"),
        speed: Speed = Speed.SLOW,
        spare: Part | None = None,
        size: Literal["s", "m", None] = None,
        odd: Literal[1, "two", 3.5] = 1,
        sure: Literal[True] = True,
        pair: tuple[int, str] = (1, "a"),
        tags: frozenset[str] = frozenset(),
        stock: dict[str, int | None] | None = None,
        raw: bytes = b"",
        anything: Any = None,
        items: list | None = None,
        nothing: None = None,
        token: Secret[str] = "hunter2",
    ):
        """Order a part."""
        calls.append({name: value for name, value in locals().items() if name != "calls"})

    @batch_job
    def copy_table(run: Run, table: Table):
        run.chunks("copy", reader=table, writer=CsvWriter(run.output("copy.csv")))

    for name in ("shop_order", "bulk", "3d", "цена"):
        job(name=name)(lambda: None)

    @job
    def opaque(value: Callable[[], int]): ...

    return calls


def launches(document):
    schemas = document["components"]["schemas"]
    body = document["paths"]["/jobs/"]["post"]["requestBody"]["content"]["application/json"]
    names = [each["$ref"].rpartition("/")[2] for each in body["schema"].get("anyOf", ())]
    return {schemas[n]["allOf"][1]["properties"]["type"]["default"]: n for n in names[:-1]}


def test_only_those_who_may_launch_a_job_get_its_parameters(received, api, caller):
    whole = ok(api.get("schema/"))
    validate_schema(whole)
    assert "hunter2" not in json.dumps(whole)
    assert launches(whole).items() >= {
        *(("shop.order", "ShopOrderLaunch"), ("shop_order", "ShopOrder2Launch")),
        *(("bulk", "Bulk2Launch"), ("3d", "Job3dLaunch"), ("цена", "JobLaunch")),
    }
    assert whole["components"]["schemas"]["OpaqueParameters"]["properties"] == {"value": {}}
    assert launches(ok(caller("launch_job").get("schema/"))) == launches(whole)

    one = ok(caller("launch_job_shop_order").get("schema/"))
    assert launches(one) == {"shop_order": "ShopOrder2Launch"}
    viewers = ok(caller("view_job").get("schema/"))
    assert launches(viewers) == {}
    for document in (one, viewers):
        assert not [
            word for word in ("spare", "Speed", "copy_table") if word in json.dumps(document)
        ]


@pytest.fixture
def generated(received, api, tmp_path, monkeypatch):
    """Imports a module of the client."""
    (tmp_path / "schema.json").write_bytes(api.get("schema/").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = "--path=schema.json --config=config.json --meta=none --output-path=generated"
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    subprocess.run([*command, *options.split()], cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    yield lambda name: import_module(f"generated.{name}")
    for name in [name for name in sys.modules if name.partition(".")[0] == "generated"]:
        del sys.modules[name]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_generated_client_launches_follows_and_downloads(generated, received, api, live_server):
    models = generated("models")
    root = f"{live_server.url}/api/v1"

    def call(operation, *arguments, **options):
        function = generated(f"api.{operation.partition('_')[0]}.{operation}").sync
        with generated("client").AuthenticatedClient(root, api.token, "Token") as client:
            answer = function(*arguments, client=client, **options)
        assert not isinstance(answer, models.Problem | None), answer
        return answer

    with pytest.raises(TypeError, match="'count', 'day', and 'part'"):
        models.ShopOrderParameters()
    given = {"count": 2, "day": date(2027, 1, 2), "at": datetime(2027, 1, 2, tzinfo=UTC)}
    payload = models.ShopOrderParameters(
        **given,
        part=models.ShopOrderPart("wheel", [models.ShopOrderPart("spoke")]),
        speed=models.ShopOrderSpeed.FAST,
        pair=[2, "b"],
        spare=None,
    )
    order = call("jobs_create", body=models.ShopOrderLaunch(payload=payload, priority=3))
    assert Job.objects.get(job_id=order.job_id).priority == 3
    untyped = call("jobs_create", body=models.Launch("bulk"))
    several = models.BulkLaunch([models.Job3DLaunch(), models.Launch("bulk")])
    assert len(call("jobs_bulk", body=several).results) == 2

    file = generated("types").File(io.BytesIO("name\nÅsa\n".encode("latin-1")), "names.csv")
    table = models.Table(call("uploads_create", body=models.Upload(file)).file, encoding="latin-1")
    copy = call("jobs_create", body=models.CopyTableLaunch(models.CopyTableParameters(table)))
    testing.drain()

    expected = given | {"part": Part("wheel", [Part("spoke")]), "speed": Speed.FAST}
    expected |= {"pair": (2, "b"), "spare": None, "price": Decimal("1.50")}
    assert {name: received[0][name] for name in expected} == expected
    for launched in (order, untyped, copy):
        assert call("jobs_retrieve", launched.job_id).state == "COMPLETED"
    [output] = [each for each in call("jobs_files", copy.job_id).results if each.is_output]
    content = call("jobs_download", copy.job_id, output.number).payload.read()
    assert content.decode("utf-8-sig").split() == ["name", "Åsa"]

    assert call("jobs_outcomes", copy.job_id).results[0].write_count == 1
    for kind in ("jobs", "executions", "instances", "steps", "definitions", "queues"):
        assert call(f"{kind}_list").results
    [execution] = call("executions_list").results
    assert call("executions_retrieve", execution.id).status == "COMPLETED"
