"""Uses the example site over HTTP."""

import re

import requests

from tests.support.processes import wait_until

COUNTRIES = "code,name,continent\nIS,Iceland,EU\nNO,Norway,EU\n"


class Visitor(requests.Session):
    def __init__(self, port):
        super().__init__()
        self.site, self.trust_env = f"http://127.0.0.1:{port}", False

    def request(self, method, path, **options):
        response = super().request(method, self.site + path, timeout=60, **options)
        response.raise_for_status()
        return response

    def answers(self, path="/admin/login/", **options):
        try:
            return self.get(path, **options).ok
        except requests.ConnectionError:
            return False

    def log_in(self, username, password):
        """Return the admin's first page."""
        # As a proxy that ends TLS would, pass `Secure` cookies on over HTTP.
        cookies = self.get("/admin/login/").cookies.get_dict()
        form = {"username": username, "password": password}
        form["csrfmiddlewaretoken"] = cookies["csrftoken"]
        answer = self.post("/admin/login/", data=form, cookies=cookies, allow_redirects=False)
        return self.get("/admin/", cookies=answer.cookies.get_dict(), allow_redirects=False).text

    def use_token(self, output):
        """Take the token from what `manage.py drf_create_token` printed."""
        self.headers["Authorization"] = "Token " + re.search(r"token (\w+) for", output)[1]

    def upload(self):
        """Queue an import of two countries, and return its job's id."""
        files = {"payload.table": ("countries.csv", COUNTRIES)}
        answer = self.post("/api/v1/jobs/", data={"type": "import_countries"}, files=files)
        return answer.json()["job_id"]

    def rows_written_by(self, job_id):
        """Wait for an import to complete."""
        job = wait_until(
            lambda: (j := self.get(f"/api/v1/jobs/{job_id}/").json())["finished"] and j
        )
        assert job["state"] == "COMPLETED", job
        execution = self.get(f"/api/v1/executions/{job['latest']['execution_id']}/")
        return execution.json()["counters"]["write_count"]
