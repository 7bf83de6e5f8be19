"""Keys, contexts and counters, against what Spring Batch itself answered."""

import base64
from types import SimpleNamespace

import pytest

from batchmeta import testing
from batchmeta.exceptions import InvalidContext, SkipLimitExceeded
from batchmeta.repository.identity import identify
from batchmeta.spring import contexts, serialized
from tests.interop import cases, ports, vectors

ITEM_COUNTERS = ["read", "write", "filter", "read_skip", "process_skip", "write_skip"]


@pytest.mark.once
def test_keys_and_stored_parameters_are_springs(recorded, settings):
    for zone, pairs in cases.KEYS:
        settings.BATCHMETA = {**settings.BATCHMETA, "HISTORY_TIME_ZONE": zone}
        values = {name: value for name, (_, value) in pairs.items()}
        definition = SimpleNamespace(name="job", identifying=set(values))
        ours = identify(definition, {**values, "note": "x"}, run_id=values.get("run.id"))
        stored = {p.name: [p.type, p.value] for p in ours.parameters if p.identifying}
        case = f"{zone} {ports.java_parameters(pairs)}"
        assert {"key": ours.key, "stored": stored} == recorded["key"][case], case


@pytest.mark.once
@pytest.mark.parametrize("serializer", ["default", "jackson"])
def test_we_read_what_spring_writes(recorded, serializer):
    for name, expected in cases.SAMPLES.items():
        value = contexts.decode(recorded[serializer][name])["value"]
        assert (value, type(value)) == (expected, type(expected)), name
    assert str(contexts.decode(recorded[serializer]["BigDecimal"])["value"]) == "-1.50"


@pytest.mark.once
def test_spring_reads_what_we_write_and_loses_nothing(recorded):
    [(given, rewritten)] = recorded["rewrite"].items()
    assert contexts.encode(cases.WRITTEN) == given
    assert contexts.decode(given) == contexts.decode(rewritten) == cases.WRITTEN


@pytest.mark.once
@pytest.mark.parametrize(
    ("sample", "reason"),
    [("cycle", "more than 32 deep"), ("deep", "more than 32 deep"), ("shared", "come to more")],
)
def test_serialized_values_are_bounded(recorded, sample, reason):
    with pytest.raises(InvalidContext, match=reason):
        contexts.decode(recorded["default"][sample])


@pytest.mark.once
def test_serialized_text_and_objects_are_bounded(recorded, monkeypatch):
    text = recorded["default"]["ArrayList"]
    with pytest.raises(InvalidContext, match="longer than 1,000,000"):
        contexts.decode(text + "A" * serialized.MAX_LENGTH)
    monkeypatch.setattr(serialized, "MAX_OBJECTS", 2)
    with pytest.raises(InvalidContext, match="2 objects"):
        contexts.decode(text)


@pytest.mark.once
def test_a_serialized_context_that_is_cut_short_is_invalid(recorded):
    stream = base64.b64decode(recorded["default"]["HashMap"])
    for length in range(4, len(stream)):
        with pytest.raises(InvalidContext):
            contexts.decode(base64.b64encode(stream[:length]).decode())


@pytest.mark.django_db
@pytest.mark.parametrize("name", cases.SCENARIOS)
def test_skips_and_retries_count_as_in_spring(name):
    job = ports.count(**cases.SCENARIOS[name])
    springs = [vectors.read(version)["count"][name] for version in (5, 6)]
    if all(spring["status"] == "FAILED" for spring in springs):
        with pytest.raises((ports.Flaky, SkipLimitExceeded)):
            testing.run(job)
        return
    [step] = testing.run(job).steps
    for spring in springs:
        assert spring["status"] == step.status
        assert _items(spring) == _items(step.counts())


def _items(counts):
    return {counter: counts[f"{counter}_count"] for counter in ITEM_COUNTERS}
