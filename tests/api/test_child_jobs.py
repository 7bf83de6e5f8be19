from tests.api.conftest import ok, problem
from tests.support.children import waiting_parent


def test_a_launcher_follows_the_parent_and_its_children(caller):
    parent = waiting_parent()
    service, url = caller("launch_job_mailing").as_launcher_of(parent), f"jobs/{parent.job_id}/"
    by_status = {"QUEUED": 2, "COMPLETED": 2, "FAILED": 1}
    assert service.pages(f"{url}child-counts/") == [
        [{"step": "send", "total": 5, "by_status": by_status}]
    ]
    assert len(service.each("job_id", f"{url}children/", step="send", page_size=2)) == 5
    assert service.each("job_id", f"{url}children/", step="other") == []
    assert service.each("job_id", f"{url}partitions/") == []
    assert "status" in problem(service.get(f"{url}children/", status="X"), 400, "invalid")

    [[failed]] = service.pages(f"{url}children/", status="FAILED")
    assert (failed["payload"], failed["attempt_number"]) == ({"n": 1}, 2)
    assert (failed["parent_job_id"], failed["partition"]) == (str(parent.job_id), None)
    assert ok(service.get(f"jobs/{failed['job_id']}/"))["finished"]
    for route in (f"jobs/{failed['job_id']}/", f"{url}children/"):
        assert caller("launch_job_mail").get(route).status_code == 403
