"""The API's routes, under `v1/`."""

from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from batchmeta.api.views import history, jobs, runtime, schedules, service, uploads

router = SimpleRouter(use_regex_path=False)
router.register("definitions", runtime.Definitions, "definition")
router.register("jobs", jobs.Jobs, "job")
router.register("uploads", uploads.Uploads, "upload")
router.register("instances", history.Instances, "instance")
router.register("executions", history.Executions, "execution")
router.register("steps", history.Steps, "step")
router.register("queues", runtime.Queues, "queue")
router.register("limits", runtime.Limits, "limit")
router.register("workers", runtime.Workers, "worker")
router.register("schedules", schedules.Schedules, "schedule")

routes = [*router.urls, path("metrics/", service.Metrics.as_view({"get": "read"}), name="metrics")]

app_name = "batchmeta-api"
urlpatterns = [
    path("v1/", include(routes)),
    path("v1/schema/", service.Schema.as_view({"get": "read"}, routes=routes), name="schema"),
    re_path(r"^v1/", service.UnknownRoute.as_view({"get": "read"})),
]
