"""Labels: the short strings that a job carries beside its parameters."""

import re
from collections.abc import Iterable, Mapping

from batchmeta.exceptions import InvalidParameters
from batchmeta.utils import text

MAX_LABELS = 20
NAME_LENGTH = 50
VALUE_LENGTH = 200
NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_.-]{{0,{NAME_LENGTH - 1}}}")

USER = "user"
"""The label that holds the primary key of the user who launched the job."""
TENANT = "tenant"
"""The label that says whose job it is. Tenants share no instance, idempotency key or file."""
TENANT_PARAMETER = "run.tenant"
"""The parameter under which history keeps that label."""
BACKFILL = "batchmeta.backfill"
"""The label of a job that a migration has queued. It is never pruned: a later one asks for it."""
UNTRUSTED = "batchmeta.untrusted"
"""Lists the text parameters that were set by a user who may not name a path on the server."""
ALL_PARAMETERS = "*"


def validate(labels: object) -> dict[str, str]:
    """Return a copy of the labels that a caller gave, or raise `InvalidParameters`."""
    if not isinstance(labels, Mapping):
        raise _invalid("They must be a dict of strings")
    if len(labels) > MAX_LABELS:
        raise _invalid(f"A job has at most {MAX_LABELS} labels")
    for name, value in labels.items():
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise _invalid(
                f"{text.clean(repr(name), 100)} is not a label's name, which has up to "
                f"{NAME_LENGTH} letters, digits, _, . or -, and starts with a letter or _"
            )
        if name == USER:
            raise _invalid(f"{USER!r} is reserved for the user who launches the job")
        if not isinstance(value, str):
            raise _invalid(f"The value of {name!r} must be a string, not {type(value).__name__}")
        if len(value) > VALUE_LENGTH:
            raise _invalid(f"The value of {name!r} is longer than {VALUE_LENGTH} characters")
        if text.UNSTORABLE.search(value):
            raise _invalid(f"The value of {name!r} has a character that cannot be stored")
    return dict(labels)


def parse(pairs: Iterable[str], separator: str) -> dict[str, str]:
    """Read labels from texts such as `tenant=acme`, or raise `InvalidParameters`."""
    labels: dict[str, str] = {}
    for pair in pairs:
        name, found, value = pair.partition(separator)
        if not found or name in labels:
            raise _invalid(f"Give each label once, as name{separator}value")
        labels[name] = value
    return labels


def untrusted_among(labels: Mapping[str, str], names: Iterable[str]) -> set[str]:
    """Return those of a job's parameters that its label `UNTRUSTED` lists."""
    listed = labels.get(UNTRUSTED, "").split()
    return {name for name in names if name in listed or ALL_PARAMETERS in listed}


def with_untrusted(labels: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Return the labels with these parameters added to `UNTRUSTED`."""
    if not (listed := " ".join(sorted({*labels.get(UNTRUSTED, "").split(), *names}))):
        return dict(labels)
    return {**labels, UNTRUSTED: listed if len(listed) <= VALUE_LENGTH else ALL_PARAMETERS}


def _invalid(problem: str) -> InvalidParameters:
    return InvalidParameters({"labels": problem})
