"""Definitions, queues, workers and problems."""

from rest_framework import serializers

from batchmeta.api.problems import CODES
from batchmeta.api.serializers.fields import BaseSerializer, Moment, Object, Seconds
from batchmeta.api.serializers.jobs import EarlierImport


def _names(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text)


class Definition(BaseSerializer):
    """A job that can be launched, with the schema of its parameters."""

    name = serializers.CharField()
    kind = serializers.ChoiceField(["plain", "batch"])
    description = serializers.CharField()
    schema = Object(help_text="The JSON Schema (2020-12) of `payload`.")
    identifying = _names("The parameters that tell a batch job's instances apart.")
    queue = serializers.CharField()
    priority = serializers.IntegerField()
    may_launch = serializers.BooleanField(help_text="Whether the caller may.")


class Queue(BaseSerializer):
    """A queue's unfinished jobs and its workers."""

    name = serializers.CharField()
    paused = serializers.BooleanField()
    depth = serializers.IntegerField(help_text="Jobs that only lack a worker.")
    oldest_wait = Seconds(allow_null=True, help_text="The longest that one of those has waited.")
    delayed = serializers.IntegerField(help_text="Jobs that are not yet due.")
    blocked = serializers.IntegerField(
        help_text="Jobs that wait for a concurrency key, or behind `max_parallel`."
    )
    throttled = serializers.IntegerField(help_text="Jobs that wait for a rate.")
    running = serializers.IntegerField()
    workers = serializers.IntegerField()
    unserved = serializers.DictField(
        child=serializers.IntegerField(), help_text="Ready jobs that no live worker knows, by name."
    )


class Limit(BaseSerializer):
    """A key for which jobs wait."""

    limited_by = serializers.ChoiceField(["concurrency", "rate", "fair_key"])
    key = serializers.CharField()
    waiting = serializers.IntegerField()
    used = serializers.IntegerField(
        help_text="Slots that are held, starts that count, or a fair key's running jobs."
    )
    limit = serializers.IntegerField(allow_null=True)
    per = serializers.FloatField(allow_null=True, help_text="A rate's period, in seconds.")


class Worker(BaseSerializer):
    """A live worker process."""

    id = serializers.CharField()
    host = serializers.CharField()
    pid = serializers.IntegerField()
    version = serializers.CharField()
    threads = serializers.IntegerField()
    queues = _names("Empty for every queue.")
    types = _names("The jobs that it knows.")
    started_at = Moment()
    heartbeat_at = Moment()
    stopping = serializers.BooleanField(help_text="It takes no more jobs.")


class Problem(BaseSerializer):
    """The problem details of RFC 9457."""

    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.ChoiceField(CODES, help_text="Stable, and meant for programs.")
    detail = serializers.CharField()
    errors = serializers.DictField(  # type: ignore[assignment]
        child=serializers.CharField(), help_text="What is wrong with each field, by its path."
    )
    earlier_import = EarlierImport(required=False)
