"""Every page and route that shows history, as one superuser sees them."""

from django.test import Client
from rest_framework.authtoken.models import Token

# The views make their querysets on import, which must not first happen under READ_ONLY.
import batchmeta.api.urls  # noqa: F401
from tests.admin.pages import listed, read
from tests.api.conftest import Caller, ok


class Console:
    def __init__(self, user):
        self.admin = Client()
        self.admin.force_login(user)
        self.api = Caller(Token.objects.create(user=user).key)

    def lists(self, name):
        """Find a job's one failure in the admin's lists. Return the ids in each list of the API."""
        for model in ("jobinstance", "jobexecution", "stepexecution"):
            for query in ({"name": name, "status": "FAILED"}, {"q": "batch=one"}):
                assert len(listed(self.admin, model, **query)) == 1
        return {r: self.api.each("id", f"{r}/") for r in ("instances", "executions", "steps")}

    def execution(self, id):
        """Open all there is about an execution. Return its page's words and the API's answer."""
        answer = ok(self.api.get(f"executions/{id}/"))
        ok(self.api.get(f"executions/{id}/outcomes/"))
        ok(self.api.get(f"instances/{answer['instance_id']}/"))
        read(self.admin, f"jobinstance/{answer['instance_id']}/change/")
        for step in answer["steps"]:
            ok(self.api.get(f"steps/{step['id']}/"))
            ok(self.api.get(f"steps/{step['id']}/skips/"))
            read(self.admin, f"stepexecution/{step['id']}/change/")
        assert (
            b"_error" in self.admin.get(f"/admin/batchmeta/jobexecution/{id}/skips.csv").getvalue()
        )
        return read(self.admin, f"jobexecution/{id}/change/"), answer
