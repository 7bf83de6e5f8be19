from collections import Counter, defaultdict, namedtuple
from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django.test import override_settings
from hypothesis import example, given, settings
from hypothesis import strategies as st

from batchmeta import batch_job, testing
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.exceptions import InvalidContext
from batchmeta.models import JobExecutionContext, StepExecutionContext
from batchmeta.repository.contexts import join
from batchmeta.spring.contexts import decode, encode

BERLIN = ZoneInfo("Europe/Berlin")
offsets = st.sampled_from([None, UTC, timezone(timedelta(hours=-3, minutes=-30))])
zones = st.sampled_from([BERLIN, ZoneInfo("America/St_Johns"), ZoneInfo("UTC")])
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(2**63 - 2, 2**200),
    st.floats(),
    st.decimals(allow_nan=False),
    st.text(),
    st.binary(),
    st.uuids(),
    st.dates(),
    st.times(timezones=offsets),
    st.datetimes(timezones=offsets | zones),
    st.timedeltas(),
)
keys = st.text().filter(lambda key: key != "@class")
values = st.recursive(
    scalars | st.sets(st.integers() | st.text()) | st.frozensets(st.dates()),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=8,
)


def exactly(value):
    """Tell apart what == does not: types, scales, zones, the sign of zero, the order of keys."""
    match value:
        case dict():
            return dict, [(key, exactly(item)) for key, item in value.items()]
        case list() | tuple():
            return type(value), [exactly(item) for item in value]
        case set() | frozenset():
            return type(value), value
        case datetime() | time():
            return type(value), value.isoformat(), value.tzinfo
    return repr(value)


@pytest.mark.once
@pytest.mark.parametrize("version", [5, 6])
@settings(max_examples=100)
@given(value=values)
@example(value=datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=BERLIN))
@example(value=datetime(2026, 3, 29, 2, 30, tzinfo=BERLIN))
@example(value=datetime.min.replace(tzinfo=BERLIN))
@example(value=[timedelta.min, timedelta.max, timedelta(microseconds=-1), -0.0, "\x00\ud800"])
@example(value=["java.lang.Long", 5])
def test_values_come_back_exactly(version, value):
    with override_settings(BATCHMETA={"SPRING_BATCH_VERSION": version}):
        text = encode({"value": value})
    assert text.isascii()
    assert exactly(decode(text)) == exactly({"value": value})


@pytest.mark.once
def test_the_text_is_jacksons(settings):
    context = {"n": 2**40, "i": 3, "l": ["x"], "m": {}}
    common = '"n":["java.lang.Long",1099511627776],"i":3,"l":["java.util.ArrayList",["x"]]'
    assert encode(context) == f'{{{common},"m":["java.util.HashMap",{{}}]}}'
    settings.BATCHMETA = {"SPRING_BATCH_VERSION": 5}
    classed = '"@class":"java.util.HashMap"'
    assert encode(context) == f'{{{classed},{common},"m":{{{classed}}}}}'


@pytest.mark.once
def test_what_java_wrote_is_read():
    text = '{"d":["java.math.BigDecimal",1.50],"l":["java.util.LinkedList",[0.5]]}'
    assert exactly(decode(text)) == exactly({"d": Decimal("1.50"), "l": [0.5]})


@pytest.mark.once
@pytest.mark.parametrize("text", ["rO0ABXNyABFqYXZh", '{"x":["os.system",["ls"]]}', "[]"])
def test_other_text_is_refused(text):
    with pytest.raises(InvalidContext, match="cannot be decoded"):
        decode(text)


@pytest.mark.once
@pytest.mark.parametrize(
    "value",
    [
        object(),
        {1: "key"},
        {"@class": "x"},
        Counter(),
        defaultdict(list),
        namedtuple("Pair", "a b")(1, 2),
        BatchStatus.FAILED,
        time(9, tzinfo=BERLIN),
        pytest.param(10**5000, id="digits"),
    ],
)
def test_what_would_come_back_changed_is_refused(value):
    with pytest.raises(InvalidContext, match="Context key 'bad' cannot be stored"):
        encode({"good": 1, "bad": [value]})


@pytest.mark.once
def test_the_engines_keys_are_reserved():
    with pytest.raises(InvalidContext, match="reserved"):
        join({"batchmeta.position": 0}, {})


@pytest.mark.parametrize("length", [2500, 2501])
def test_a_long_context_goes_to_the_second_column(db, length):
    context = {"x": "x" * (length - len(encode({"x": ""})))}

    @batch_job
    def job(run):
        run.context.update(context)
        run.step(run.name, lambda step: step.context.update(context))

    testing.run(job)
    text = encode(context)
    expected = (text, None) if length == 2500 else (f"{text[:2492]} ...", text)
    for model in (JobExecutionContext, StepExecutionContext):
        assert model.objects.values_list("short_context", "serialized_context").get() == expected
