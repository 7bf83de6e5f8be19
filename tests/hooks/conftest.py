from uuid import UUID

import pytest

from batchmeta import job
from batchmeta.models import Job
from tests.api.conftest import api, caller  # noqa: F401


@pytest.fixture
def told():
    return []


@pytest.fixture
def tell(told):
    @job
    def tell(job_id: UUID):
        ended = Job.objects.by_job_id(job_id)
        told.append((ended.type, ended.attempt_number, ended.status))

    return tell


@pytest.fixture
def work():
    @job
    def work(problem: str = ""):
        if problem:
            raise ValueError(problem)

    return work


@pytest.fixture
def configure(settings):
    def configure(**values):
        settings.BATCHMETA = {**settings.BATCHMETA, **values}

    return configure
