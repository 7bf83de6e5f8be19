from uuid import uuid4

import pytest
from django.contrib.auth.models import Permission

from batchmeta import testing
from batchmeta.api import schema, urls
from batchmeta.models import Job
from tests.api.conftest import ROOT, Caller, ok, problem

EXECUTION = "view_jobexecution"
NEEDS = {
    "GET definitions/": ["view_job"],
    "GET definitions/{name}/": ["view_job"],
    "GET jobs/": ["view_job"],
    "POST jobs/": ["launch_job"],
    "POST jobs/bulk/": ["launch_job"],
    "POST uploads/": ["launch_job"],
    "GET jobs/{job_id}/": ["view_job"],
    "GET jobs/{job_id}/attempts/": ["view_job"],
    "GET jobs/{job_id}/partitions/": ["view_job"],
    "GET jobs/{job_id}/log/": ["view_job"],
    "GET jobs/{job_id}/children/": ["view_job"],
    "GET jobs/{job_id}/child-counts/": ["view_job"],
    "POST jobs/{job_id}/cancel/": ["view_job", "cancel_job"],
    "POST jobs/{job_id}/retry/": ["view_job", "retry_job"],
    "POST jobs/{job_id}/send/": ["view_job", "send_message"],
    "GET instances/": ["view_jobinstance"],
    "GET instances/{id}/": ["view_jobinstance"],
    "GET executions/": [EXECUTION],
    "GET executions/{id}/": [EXECUTION],
    "GET executions/{id}/outcomes/": [EXECUTION],
    "POST executions/{id}/stop/": [EXECUTION, "stop_jobexecution"],
    "POST executions/{id}/restart/": [EXECUTION, "restart_jobexecution"],
    "POST executions/{id}/abandon/": [EXECUTION, "abandon_jobexecution"],
    "POST executions/{id}/recover/": [EXECUTION, "recover_jobexecution"],
    "POST executions/{id}/undo/": [EXECUTION, "undo_jobexecution"],
    "GET steps/": ["view_stepexecution"],
    "GET steps/{id}/": ["view_stepexecution"],
    "GET steps/{id}/skips/": ["view_stepexecution"],
    "GET queues/": ["view_queue"],
    "GET queues/{name}/": ["view_queue"],
    "POST queues/{name}/pause/": ["view_queue", "pause_queue"],
    "POST queues/{name}/resume/": ["view_queue", "resume_queue"],
    "GET limits/": ["view_queue"],
    "GET workers/": ["view_worker"],
    "GET schedules/": ["view_schedule"],
    "POST schedules/": ["view_schedule", "add_schedule"],
    "GET schedules/{name}/": ["view_schedule"],
    "GET schedules/{name}/ticks/": ["view_schedule"],
    "PATCH schedules/{name}/": ["view_schedule", "change_schedule"],
    "DELETE schedules/{name}/": ["view_schedule", "delete_schedule"],
    "POST schedules/{name}/pause/": ["view_schedule", "pause_schedule"],
    "POST schedules/{name}/resume/": ["view_schedule", "resume_schedule"],
    "POST schedules/{name}/run/": ["view_schedule", "run_schedule"],
    "GET metrics/": ["view_queue"],
}
BY_LAUNCHER = [
    *(
        f"GET jobs/{{job_id}}/{part}/"
        for part in ("outcomes", "skips", "changed-rows", "files", "files/{number}")
    ),
    "POST jobs/{job_id}/confirm/",
]
"""Who may call these depends on the job. See `tests.imports.test_api`."""


def call(who, route):
    method, path = route.split()
    return who.client.generic(method, ROOT + path.format(name="x", id=1, number=1, job_id=uuid4()))


@pytest.mark.once
def test_every_route_is_in_the_table():
    paths = schema.document(tuple(urls.routes))["paths"]
    assert {f"{m.upper()} {path[1:]}" for path in paths for m in paths[path]} == {
        *NEEDS,
        *BY_LAUNCHER,
    }


@pytest.mark.parametrize(
    "route", [*NEEDS, *BY_LAUNCHER, "GET schema/", "GET elsewhere/", "DELETE jobs/"]
)
def test_anonymous_and_unprivileged_callers_are_refused(caller, route):
    for stranger in (Caller(), Caller("wrong"), caller(is_superuser=True, is_active=False)):
        response = call(stranger, route)
        problem(response, 401, "not_authenticated")
        assert response["WWW-Authenticate"] == "Token"
    problem(call(caller(), route), 403, "permission_denied")


@pytest.mark.once
@pytest.mark.parametrize(("route", "needs"), NEEDS.items())
def test_a_route_needs_its_own_permissions_and_no_other(caller, route, needs):
    assert call(caller(*needs), route).status_code in (200, 400, 404)
    ours = Permission.objects.filter(content_type__app_label="batchmeta")
    others = ours.exclude(codename__startswith="launch_job").values_list("codename", flat=True)
    for lacking in needs:
        problem(call(caller(*others.exclude(codename=lacking)), route), 403, "permission_denied")


def test_a_caller_limited_to_one_name_launches_and_follows_only_that(caller, double, tally):
    service, other = caller("launch_job_double"), tally.enqueue(label="a")
    assert service.each("name", "definitions/") == ["double"]
    problem(service.get("definitions/tally/"), 404, "not_found")

    own = ok(service.launch("double", {"number": 4}), 201)["job_id"]
    testing.drain()
    assert ok(service.get(f"jobs/{own}/"))["result"] == 8
    assert service.each("job_id", f"jobs/{own}/attempts/") == [own]

    mixed = [{"type": "double", "payload": {"number": 1}}, {"type": "tally"}]
    for response in (
        service.launch("tally", {"label": "b"}),
        service.launch("unknown"),
        service.post("jobs/bulk/", {"jobs": mixed}),
        service.get(f"jobs/{other.job_id}/"),
        service.get(f"jobs/{other.job_id}/attempts/"),
        service.get("jobs/"),
        service.post(f"jobs/{own}/retry/"),
    ):
        problem(response, 403, "permission_denied")
    assert Job.objects.count() == 2


def test_a_verb_reaches_only_the_jobs_that_its_holder_may_see(caller, double, tally):
    service = caller("launch_job_double", "cancel_job")
    own = ok(service.launch("double", {"number": 1}), 201)["job_id"]
    assert ok(service.post(f"jobs/{own}/cancel/"))["state"] == "CANCELLED"
    for other in (tally.enqueue(label="a"), double.enqueue(number=1)):
        problem(service.post(f"jobs/{other.job_id}/cancel/"), 403, "permission_denied")
        assert other.current().status == "QUEUED"


def test_a_launcher_cannot_read_the_jobs_that_the_site_enqueued(caller, double):
    service, url = caller("launch_job_double"), f"jobs/{double.enqueue(number=1).job_id}/"
    for route in ("", "attempts/", "partitions/", "children/", "child-counts/"):
        problem(service.get(url + route), 403, "permission_denied")
    assert ok(caller("view_job").get(url))["payload"]["number"] == 1


def test_a_repeated_key_does_not_reveal_the_job_of_another(caller, double):
    service = caller("launch_job_double")
    theirs = double.using(idempotency_key="k", labels={"desk": "north"}).enqueue(number=4, fail=1)
    own = {"number": 4, "fail": 1}
    ok(service.launch("double", own, idempotency_key="own"), 201)
    testing.drain()
    body = ok(service.launch("double", own, idempotency_key="k"))
    assert (body["root_job_id"], body["state"]) == (str(theirs.job_id), "COMPLETED")
    assert (body["result"], body["latest"]["result"], body["labels"]) == (None, None, {})
    assert "refused" not in str(body)
    assert ok(service.launch("double", own, idempotency_key="own"))["result"] == 8


def test_another_repository_is_a_clear_problem(api, settings):
    settings.BATCHMETA = {"REPOSITORY": "batchmeta.repository.memory.MemoryRepository"}
    for route in NEEDS:
        if "definitions" not in route:
            problem(call(api, route), 501, "unsupported")
    assert api.each("name", "definitions/")
