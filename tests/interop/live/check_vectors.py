"""Asks Spring Batch the cases again, and compares its answers with the recorded ones."""

import os

from batchmeta.repository import get_repository
from batchmeta.spring import contexts
from tests.interop import cases, ports, vectors
from tests.testapp.models import Row


def test_spring_still_answers_as_recorded(spring, url, version, tmp_path):
    written = contexts.encode(cases.WRITTEN)
    answers = {
        "key": dict(keys(spring, url)),
        "default": samples(spring, "default", [*cases.SAMPLES, *cases.UNBOUNDED_SAMPLES]),
        "jackson": samples(spring, "jackson", cases.SAMPLES),
        "rewrite": {written: spring.rewrite(text=written, serializer="jackson")},
        "count": dict(counts(spring)),
        "load": dict(imports(spring, url, tmp_path / "rows.csv")),
    }
    if os.environ.get("RECORD"):
        vectors.write(version, answers)
    assert answers == vectors.read(version)


def keys(spring, url):
    for number, (zone, pairs) in enumerate(cases.KEYS):
        spring.connect(url, zone=zone)
        parameters = [*ports.java_parameters(pairs), ["note", "String", "x", "not identifying"]]
        begun = spring.begin(job=f"key {number}", parameters=parameters)
        execution = get_repository().execution(begun["id"])
        stored = {p.name: [p.type, p.value] for p in execution.parameters if p.identifying}
        yield f"{zone} {parameters[:-1]}", {"key": execution.instance.key, "stored": stored}


def samples(spring, serializer, names):
    return {name: spring.serialize(sample=name, serializer=serializer) for name in names}


def counts(spring):
    for name, scenario in cases.SCENARIOS.items():
        [step] = spring.count(job=name, **scenario)["steps"]
        yield name, {"status": step["status"], **step["counts"]}


def imports(spring, url, file):
    spring.connect(url)
    repository = get_repository()
    for name, (text, runs) in cases.IMPORTS.items():
        file.write_bytes(text.encode())
        ids = [ports.load_in_java(spring, file, **options)["id"] for options in runs]
        executions = list(map(repository.execution, ids))
        assert {execution.status for execution in executions} == {"FAILED"}, name
        instance = executions[0].instance
        stored = [
            {
                "job_context": execution.stored_context,
                "step_context": execution.steps[0].stored_context,
                "counts": execution.steps[0].counts(),
            }
            for execution in executions
        ]
        yield name, {"key": instance.key, "executions": stored, "written": ports.loaded()}
        repository.delete_instance(instance.id)
        Row.objects.all().delete()
