"""Spring Batch's recorded answers to the cases. `make interop RECORD=1` writes them anew."""

import json
from functools import cache
from pathlib import Path

from django.utils import timezone

from batchmeta import conf, models
from batchmeta.databases import dialect
from tests.testapp.models import Row


def path(version):
    return Path(__file__).with_name("recorded") / f"{version}.jsonl"


@cache
def read(version):
    answers = {}
    for line in path(version).read_text(encoding="utf-8").splitlines():
        topic, case, answer = json.loads(line)
        answers.setdefault(topic, {})[case] = answer
    return answers


def write(version, answers):
    lines = (
        json.dumps([topic, case, answer], sort_keys=True) + "\n"
        for topic, cases in answers.items()
        for case, answer in cases.items()
    )
    path(version).write_text("".join(lines), encoding="utf-8")
    read.cache_clear()


def replay(recorded):
    """Put a recorded import in the tables as Java left it, and return its last execution."""
    Row.objects.bulk_create(Row(number=number) for number in recorded["written"])
    instance = models.JobInstance.objects.create(
        pk=dialect().next_id(conf.instance_sequence()), job_name="load", job_key=recorded["key"]
    )
    for each in recorded["executions"]:
        execution = add_execution(instance, each)
    return execution


def add_execution(instance, recorded):
    now = timezone.now()
    common = dict.fromkeys(["create_time", "start_time", "end_time", "last_updated"], now)
    common |= {"version": 2, "status": "FAILED", "exit_code": "FAILED"}
    execution = instance.executions.create(
        pk=dialect().next_id(conf.execution_sequence()), **common
    )
    execution.parameters.create(
        parameter_name="batch",
        parameter_type="java.lang.String",
        parameter_value="one",
        identifying="Y",
    )
    models.JobExecutionContext.objects.create(
        job_execution=execution, short_context=recorded["job_context"]
    )
    step = execution.steps.create(
        pk=dialect().next_id(conf.step_sequence()), step_name="load", **recorded["counts"], **common
    )
    models.StepExecutionContext.objects.create(
        step_execution=step, short_context=recorded["step_context"]
    )
    return execution
