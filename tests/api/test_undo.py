from batchmeta import testing
from tests.api.conftest import ok, problem
from tests.imports.loading import load, loader
from tests.oracle.models import Stock


def test_an_operator_needs_the_permission_and_can_undo_once(caller):
    route = f"executions/{load(Stock, [{'sku': 'A'}]).execution.id}/undo/"
    assert caller("view_jobexecution", "restart_jobexecution").post(route).status_code == 403
    operator = caller("view_job", "view_jobexecution", "undo_jobexecution")
    job = ok(operator.post(route))
    testing.drain()
    assert ok(operator.get(f"jobs/{job['job_id']}/"))["result"]["removed"] == 1
    problem(operator.post(route), 409, "illegal_transition")


def test_a_launcher_previews_and_confirms_the_undo_of_their_own_import(caller):
    name = loader(Stock, [{"sku": "A"}]).name
    launcher, other = (caller(f"launch_job_{name}") for _ in range(2))
    job = launcher.launch(name).json()
    [ended] = testing.drain()
    route = f"executions/{ended.execution_id}/undo/"
    assert other.post(route).status_code == 403
    preview = ok(launcher.post(route, {"preview": True}))
    testing.drain()
    assert (job["job_id"], Stock.objects.count()) == (str(ended.job_id), 1)
    assert other.post(f"jobs/{preview['job_id']}/confirm/").status_code == 403
    assert launcher.post(f"jobs/{preview['job_id']}/confirm/").status_code == 201
    testing.drain()
    assert not Stock.objects.exists()
