"""A tenant's request sees and changes nothing of another's, at any address of the admin or API."""

import re
from datetime import timedelta
from itertools import product
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import StreamingHttpResponse
from django.template import engines
from django.template.response import SimpleTemplateResponse
from django.test import Client
from django.urls import URLResolver, get_resolver
from rest_framework.authtoken.models import Token

from batchmeta import Cron, Rate, Skip, Table, batch_job, job, operations, partition, testing
from batchmeta.admin import base
from batchmeta.definitions.tenants import confined
from batchmeta.logs import logger
from batchmeta.models import (
    FanOut,
    Job,
    JobExecution,
    JobInstance,
    Queue,
    Schedule,
    StepExecution,
    Worker,
    clock,
)
from batchmeta.queue import admission
from batchmeta.writers import CsvWriter
from tests.admin.pages import words
from tests.api.conftest import ok, problem
from tests.imports.models import Shop
from tests.tenants.middleware import tenant

pytestmark = pytest.mark.django_db

MARK = "hush"
"""Is in everything of tenant A's that a page could show."""
VERBS = {
    "job": ["cancel", "retry"],
    "jobexecution": ["stop", "restart", "abandon", "recover"],
    "schedule": ["pause", "resume", "run"],
    "overview": ["pause", "resume"],
}
VERBS_OF_A_LAUNCH = ["confirm", "stop", "close", "resume"]
ARGUMENT = re.compile(r"<(?:\w+:)?(\w+)>")
JSON = {"content_type": "application/json"}


def part(run, text: str): ...


@pytest.fixture
def jobs():
    body = partition(part)

    @job
    def child(text: str):
        logger.getChild("test").warning(text)
        return text

    @batch_job
    def load(run, table: Table, text: str):
        def check(row):
            if row["n"] == "bad":
                raise ValueError(text)
            return row

        output = CsvWriter(run.output(f"{text}.csv"))
        run.chunks(text, reader=table, processor=check, writer=output, skip=Skip(ValueError))
        if not run.dry_run:
            run.partitions("parts", body, [{"text": text}])
            run.jobs("children", child, [{"text": text}])
            raise OSError(text)

    @job(schedule=Cron("0 3 * * *", params={"text": MARK}))
    def housekeeping(text: str): ...

    return SimpleNamespace(child=child, load=load)


@pytest.fixture
def boss(admin_user):
    """A superuser whose primary key both tenants have, as under django-tenants."""
    Shop.objects.create(name=admin_user.get_username())
    client = Client(headers={"Authorization": f"Token {Token.objects.create(user=admin_user)}"})
    client.force_login(admin_user)
    return client


@pytest.fixture
def stored(jobs, boss, admin_user):
    """Give tenant A one of everything. Return the values for each argument of an address."""
    with tenant(f"{MARK}-a"):
        file = operations.upload(
            ContentFile(f"n,m\n1,{MARK}\nbad,{MARK}\n".encode(), f"{MARK}.csv")
        )
        for options in ({}, {"preview": True}):
            given = {"table": file, "text": MARK}
            operations.enqueue(operations.request("load", given, options, user=admin_user))
        upload = SimpleUploadedFile(f"{MARK}.csv", f"sku,name\n1,{MARK}\n".encode())
        shown = boss.post("/admin/imports/product/import/", {"job-table": upload})
        kept = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
        boss.post("/admin/imports/product/import/", {"job-table_kept": kept})
        boss.post("/admin/imports/product/export/", {"format": "csv"})
        testing.drain(raise_errors=False)
        limits = {"concurrency_key": MARK, "rate": Rate(1, 60, MARK), "fair_key": MARK}
        jobs.child.using(queue=MARK, **limits).enqueue_many([{"text": MARK}] * 2)
        Job.objects.filter(type="part").update(type=f"{MARK}-renamed")
        cron = Cron("0 3 * * *", params={"text": MARK}, expect_within=timedelta(hours=1))
        operations.schedule(f"{MARK}-nightly", "child", cron)
        Schedule.objects.update(next_tick=clock.from_now(-3 * 86400))
    operations.pause_schedule("code:housekeeping")
    Queue.objects.create(name="default", paused_at=clock.now(), paused_by=MARK)
    Queue.objects.create(name=MARK)
    times = dict.fromkeys(["started_at", "heartbeat_at", "expires_at"], clock.from_now(600))
    Worker.objects.create(id=MARK, host=MARK, pid=1, threads=1, queues=[MARK], **times)
    return {
        "job": list(Job.objects.values_list("pk", flat=True)),
        "jobinstance": list(JobInstance.objects.values_list("pk", flat=True)),
        "jobexecution": list(JobExecution.objects.values_list("pk", flat=True)),
        "stepexecution": list(StepExecution.objects.values_list("pk", flat=True)),
        "job_id": list(Job.objects.values_list("job_id", flat=True)),
        "key": list(Schedule.objects.values_list("key", flat=True)),
        "name": ["default", "load", MARK, *Schedule.objects.values_list("name", flat=True)],
        "format": ["csv"],
        "number": [1, 2],
    }


def patterns(resolver=None, prefix="/"):
    """Yield each of batchmeta's URL patterns. One that is added later is found too."""
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from patterns(each, f"{prefix}{each.pattern}")
        elif each.callback.__module__.startswith("batchmeta.") and each.name:
            yield f"{prefix}{each.pattern}"


def addresses(pattern, values):
    page = pattern.split("/")[3]
    model = {"instances": "jobinstance", "executions": "jobexecution", "steps": "stepexecution"}
    ids = values.get(model.get(page, page))
    values = values | {"id": ids, "object_id": ids, "verb": VERBS.get(page, VERBS_OF_A_LAUNCH)}
    choices = [values[name] for name in ARGUMENT.findall(pattern)]
    return [ARGUMENT.sub("{}", pattern).format(*chosen) for chosen in product(*choices)]


def read(response):
    assert response.status_code < 500
    assert response.status_code != 401
    return response.getvalue().decode()


def all_rows():
    models = apps.get_app_config("batchmeta").get_models()
    return {model: sorted(map(repr, model.objects.values_list())) for model in models}


@pytest.mark.once
@pytest.mark.slow
def test_no_address_shows_or_changes_what_is_another_tenants(stored, boss):
    # The example site's models have the same pages as the product.
    found = [pattern for pattern in patterns() if not pattern.startswith("/admin/atlas/")]
    before, telling = all_rows(), set()
    assert len(found) > 65
    for pattern in found:
        for url in addresses(pattern, stored):
            with tenant("b"):
                answers = [boss.get(url), boss.post(url, {"confirmed": "1", "queue": "default"})]
                if url.startswith("/api/"):
                    answers += [
                        send(url, {}, **JSON) for send in (boss.post, boss.patch, boss.delete)
                    ]
            for answer in answers:
                assert answer.status_code > 300 or not re.search("id>|<key>", pattern), url
                # An error may repeat the name that was asked for.
                assert MARK not in read(answer) or (MARK in url and answer.status_code > 400), url
            if pattern not in telling:
                with tenant(f"{MARK}-a"):
                    answer = boss.get(url)
                    telling |= (
                        {pattern} if answer.status_code == 200 and MARK in read(answer) else set()
                    )
    assert all_rows() == before
    # The same addresses do show tenant A its own things.
    assert len(telling) >= 45, sorted(set(found) - telling)


@pytest.mark.once
@pytest.mark.slow
def test_no_search_filter_or_action_reaches_another_tenants_rows(stored, boss, api):
    before, fan_out = all_rows(), FanOut.objects.get(of_partitions=False)
    queries = [{"q": term} for term in (MARK, "load", f"text={MARK}", *stored["jobexecution"])]
    queries += [{"name": "load"}, {"status": "FAILED"}, {"q": stored["job_id"][0]}]
    of_jobs = [{"label": f"tenant={MARK}-a"}, {"queue": MARK}, {"parent": fan_out.parent_id}]
    of_jobs += [{"children_of": fan_out.pk}]
    for model in ("job", "jobexecution", "jobinstance", "stepexecution"):
        url, reached = f"/admin/batchmeta/{model}/", 0
        for query in queries + (of_jobs if model == "job" else []):
            with tenant("b"):
                assert boss.get(url, query).context["cl"].result_count == 0
            with tenant(f"{MARK}-a"):
                reached += bool(boss.get(url, query).context["cl"].result_count)
        assert reached >= 5
        selected = {"_selected_action": stored[model], "index": 0}
        confirmed = {"confirmed": ",".join(map(str, stored[model])), "select_across": 1}
        for verb, more in product(VERBS.get(model, ()), [{}, confirmed]):
            with tenant("b"):
                read(boss.post(url, {"action": verb, **selected, **more}))
    with tenant("b"):
        for query in ({"label": f"tenant:{MARK}-a"}, {"type": "load"}, {"concurrency_key": MARK}):
            assert api.each("job_id", "jobs/", **query) == []
    assert all_rows() == before


def test_no_figure_counts_another_tenants_jobs(stored, boss, api):
    def figures():
        lines = api.get("metrics/").text.splitlines()
        values = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        overview = boss.get("/admin/batchmeta/overview/").context
        return [
            sum(float(value) for name, value in values if not re.search("paused|workers", name)),
            sum(series["total"] for series in overview["series"]),
            len(overview["failures"]) + len(overview["limits"]) + overview["schedule_count"],
        ]

    with tenant("b"):
        assert figures() == [0, 0, 0]
    with tenant(f"{MARK}-a"):
        assert all(figures())
    assert all(figures())


def test_a_tenant_operates_on_its_own_jobs(stored, boss, api):
    with tenant(f"{MARK}-a"):
        failed = JobExecution.objects.get(status="FAILED").pk
        queued = ok(api.post(f"executions/{failed}/restart/"))
        ok(api.post(f"jobs/{queued['job_id']}/cancel/"))
        ok(api.post(f"jobs/{queued['job_id']}/retry/"))
        boss.post(f"/admin/batchmeta/jobexecution/{failed}/do/abandon/", {"confirmed": failed})
        assert ok(api.get(f"executions/{failed}/"))["status"] == "ABANDONED"
        for verb in ("pause", "resume", "run"):
            assert api.post(f"schedules/{MARK}-nightly/{verb}/").status_code < 300
        problem(api.post("queues/default/resume/"), 403, "permission_denied")
        assert "Resume" not in words(boss.get("/admin/batchmeta/overview/"))


def test_a_shared_key_holds_a_job_up_without_naming_its_holder(jobs, boss, api):
    printing = jobs.child.using(concurrency_key="printer")
    with tenant("a"):
        first = printing.enqueue(text="first")
    with tenant("b"):
        body = ok(api.launch("child", {"text": "second"}, concurrency_key="printer"), 201)
        second = Job.objects.by_job_id(body["job_id"])
    admission.promote_due()
    with tenant("b"):
        assert "printer is in use" in words(boss.get(f"/admin/batchmeta/job/{second.pk}/change/"))
    assert second.current().gate == "BLOCKED"
    with tenant("a"):
        ok(api.post(f"jobs/{first.job_id}/cancel/"))
    assert second.current().gate == "OPEN"


@pytest.mark.parametrize("middleware", ["Middleware", "Lenient"])
def test_a_caller_cannot_choose_another_tenant(jobs, api, settings, middleware):
    settings.BATCHMETA = {"MIDDLEWARE": [f"tests.tenants.middleware.{middleware}"]}
    labels, given = {"labels": {"tenant": "a"}}, {"text": "x"}
    schedule = {"name": "n", "type": "child", "expression": "0 3 * * *", "params": given}
    with tenant("b"):
        ok(api.launch("child", given, **labels), 201)
        ok(api.post("jobs/bulk/", {"jobs": [{"type": "child", "payload": given, **labels}]}), 201)
        ok(api.post("schedules/", schedule | labels), 201)
        for value in ("a", "", None):
            ok(api.client.patch("/api/v1/schedules/n/", {"labels": {"tenant": value}}, **JSON))
            ok(api.post("schedules/n/run/"), 201)
    assert [job.labels["tenant"] for job in Job.objects.all()] == ["b"] * 5


def test_a_new_page_is_confined_without_knowing_of_tenants(jobs, rf, admin_user):
    for name in "ab":
        jobs.child.using(labels={"tenant": name}).enqueue(text=name)
    texts = Job.objects.values_list("tenant", flat=True)
    template = engines["django"].from_string("{{ texts|join:'' }}")
    request, pages = rf.get("/"), admin.site.get_model_admin(Job)
    request.user = admin_user

    def answer(view):
        with tenant("b"):
            return base.route(pages, "new/", view, "new").callback(request)

    def streaming():
        yield from texts.all()

    assert (
        read(answer(lambda _: SimpleTemplateResponse(template, {"texts": texts.all()})).render())
        == "b"
    )
    assert read(answer(lambda _: StreamingHttpResponse(streaming()))) == "b"
    with pytest.raises(PermissionDenied):
        answer(lambda _: Job.objects.update(priority=1))
    with confined("b"):
        assert [*texts.union(texts, all=True)] == ["b", "b"]
    with tenant("b"):
        for term in ("", "child"):
            assert pages.get_search_results(request, Job.objects.all(), term)[0].get().tenant == "b"


def test_a_tenant_sees_its_job_but_not_the_operators_parent(jobs, boss, api):
    @batch_job(name=MARK)
    def for_all(run):
        run.jobs("b", jobs.child.using(labels={"tenant": "b"}), [{"text": "x"}])

    testing.run(for_all)
    own = Job.objects.get(tenant="b")
    with tenant("b"):
        assert api.each("job_id", "jobs/") == [str(own.job_id)]
        pages = [api.get(f"jobs/{own.job_id}/"), boss.get(f"/admin/batchmeta/job/{own.pk}/change/")]
    for page in pages:
        assert page.status_code == 200
        assert MARK not in page.text
        assert str(own.parent.job_id) not in page.text
