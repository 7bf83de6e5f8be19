from django.db import migrations, models

from batchmeta import conf
from batchmeta.conf import index, table
from batchmeta.migrations._base import CreateSequence, PinnedMigration
from batchmeta.models.clock import Now
from batchmeta.models.fields import FlagField, WallClockField
from batchmeta.models.indexes import Index, UniqueConstraint
from batchmeta.models.job import new_job_id

STATUSES = [
    ("COMPLETED", "Completed"),
    ("STARTING", "Starting"),
    ("STARTED", "Started"),
    ("STOPPING", "Stopping"),
    ("STOPPED", "Stopped"),
    ("FAILED", "Failed"),
    ("ABANDONED", "Abandoned"),
    ("UNKNOWN", "Unknown"),
]
UNCLAIMED = ["QUEUED", "RETRY_PENDING"]
LIVE = [*UNCLAIMED, "WAITING", "RUNNING", "CANCEL_REQUESTED"]


class Migration(PinnedMigration):
    initial = True

    operations = [
        CreateSequence(conf.instance_sequence()),
        CreateSequence(conf.execution_sequence()),
        CreateSequence(conf.step_sequence()),
        migrations.CreateModel(
            name="JobInstance",
            fields=[
                (
                    "job_instance_id",
                    models.BigIntegerField(primary_key=True, serialize=False, verbose_name="id"),
                ),
                ("version", models.BigIntegerField(null=True)),
                ("job_name", models.CharField(max_length=100)),
                ("job_key", models.CharField(max_length=32)),
            ],
            options={
                "verbose_name": "instance",
                "db_table": table("job_instance"),
                "default_permissions": ("view",),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(
                        fields=["job_name", "job_instance_id"], name=index("job_inst_name")
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("job_name", "job_key"), name=index("job_inst_un")
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="JobExecution",
            fields=[
                (
                    "job_execution_id",
                    models.BigIntegerField(primary_key=True, serialize=False, verbose_name="id"),
                ),
                ("version", models.BigIntegerField(null=True)),
                (
                    "job_instance",
                    models.ForeignKey(
                        on_delete=models.DO_NOTHING,
                        related_name="executions",
                        to="batchmeta.jobinstance",
                    ),
                ),
                ("create_time", WallClockField()),
                ("start_time", WallClockField(null=True)),
                ("end_time", WallClockField(null=True)),
                ("status", models.CharField(choices=STATUSES, max_length=10, null=True)),
                ("exit_code", models.CharField(max_length=2500, null=True)),
                ("exit_message", models.CharField(max_length=2500, null=True)),
                ("last_updated", WallClockField(null=True)),
            ],
            options={
                "verbose_name": "execution",
                "db_table": table("job_execution"),
                "permissions": [
                    ("stop_jobexecution", "Can stop execution"),
                    ("restart_jobexecution", "Can restart execution"),
                    ("abandon_jobexecution", "Can abandon execution"),
                    ("recover_jobexecution", "Can recover execution"),
                ],
                "default_permissions": ("view",),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["status", "end_time"], name=index("job_exec_status")),
                    models.Index(fields=["create_time"], name=index("job_exec_created")),
                ],
            },
        ),
        migrations.CreateModel(
            name="JobParameter",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job_execution_id",
                        "parameter_name",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "job_execution",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.DO_NOTHING,
                        related_name="parameters",
                        to="batchmeta.jobexecution",
                    ),
                ),
                ("parameter_name", models.CharField(max_length=100)),
                ("parameter_type", models.CharField(max_length=100)),
                ("parameter_value", models.CharField(max_length=2500, null=True)),
                ("identifying", FlagField(max_length=1)),
            ],
            options={
                "verbose_name": "parameter",
                "db_table": table("job_execution_params"),
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="StepExecution",
            fields=[
                (
                    "step_execution_id",
                    models.BigIntegerField(primary_key=True, serialize=False, verbose_name="id"),
                ),
                ("version", models.BigIntegerField()),
                ("step_name", models.CharField(max_length=100)),
                (
                    "job_execution",
                    models.ForeignKey(
                        on_delete=models.DO_NOTHING,
                        related_name="steps",
                        to="batchmeta.jobexecution",
                    ),
                ),
                ("create_time", WallClockField()),
                ("start_time", WallClockField(null=True)),
                ("end_time", WallClockField(null=True)),
                ("status", models.CharField(choices=STATUSES, max_length=10, null=True)),
                ("commit_count", models.BigIntegerField(null=True)),
                ("read_count", models.BigIntegerField(null=True)),
                ("filter_count", models.BigIntegerField(null=True)),
                ("write_count", models.BigIntegerField(null=True)),
                ("read_skip_count", models.BigIntegerField(null=True)),
                ("write_skip_count", models.BigIntegerField(null=True)),
                ("process_skip_count", models.BigIntegerField(null=True)),
                ("rollback_count", models.BigIntegerField(null=True)),
                ("exit_code", models.CharField(max_length=2500, null=True)),
                ("exit_message", models.CharField(max_length=2500, null=True)),
                ("last_updated", WallClockField(null=True)),
            ],
            options={
                "verbose_name": "step",
                "db_table": table("step_execution"),
                "default_permissions": ("view",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="StepExecutionContext",
            fields=[
                (
                    "step_execution",
                    models.OneToOneField(
                        on_delete=models.DO_NOTHING,
                        primary_key=True,
                        related_name="context",
                        serialize=False,
                        to="batchmeta.stepexecution",
                    ),
                ),
                ("short_context", models.CharField(max_length=2500)),
                ("serialized_context", models.TextField(null=True)),
            ],
            options={
                "db_table": table("step_execution_context"),
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="JobExecutionContext",
            fields=[
                (
                    "job_execution",
                    models.OneToOneField(
                        on_delete=models.DO_NOTHING,
                        primary_key=True,
                        related_name="context",
                        serialize=False,
                        to="batchmeta.jobexecution",
                    ),
                ),
                ("short_context", models.CharField(max_length=2500)),
                ("serialized_context", models.TextField(null=True)),
            ],
            options={
                "db_table": table("job_execution_context"),
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="SkippedItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("phase", models.CharField(max_length=10)),
                ("source", models.TextField(blank=True)),
                ("line", models.BigIntegerField()),
                ("item", models.TextField()),
                ("error", models.TextField()),
                (
                    "step_execution",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=models.DO_NOTHING,
                        related_name="skips",
                        to="batchmeta.stepexecution",
                    ),
                ),
            ],
            options={
                "db_table": table("skipped_items"),
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["step_execution", "id"], name=index("skipped_step"))
                ],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job_id", models.UUIDField(default=new_job_id, unique=True)),
                ("root_job_id", models.UUIDField()),
                ("attempt_number", models.IntegerField(default=1)),
                ("type", models.CharField(max_length=100)),
                ("payload", models.JSONField(default=dict)),
                ("secrets", models.JSONField(default=dict, editable=False)),
                ("queue", models.CharField(default="default", max_length=100)),
                ("priority", models.IntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("QUEUED", "Queued"),
                            ("RETRY_PENDING", "Retry Pending"),
                            ("WAITING", "Waiting"),
                            ("RUNNING", "Running"),
                            ("CANCEL_REQUESTED", "Cancel Requested"),
                            ("COMPLETED", "Completed"),
                            ("FAILED", "Failed"),
                            ("INTERRUPTED", "Interrupted"),
                            ("CANCELLED", "Cancelled"),
                        ],
                        default="QUEUED",
                        max_length=20,
                    ),
                ),
                (
                    "gate",
                    models.CharField(
                        choices=[
                            ("DELAYED", "Delayed"),
                            ("BLOCKED", "Blocked"),
                            ("HELD", "Held"),
                            ("OPEN", "Open"),
                        ],
                        default="OPEN",
                        max_length=10,
                    ),
                ),
                ("queued_at", models.DateTimeField(db_default=Now())),
                ("not_before", models.DateTimeField(null=True)),
                ("execution_time", models.DateTimeField(null=True)),
                ("completion_time", models.DateTimeField(null=True)),
                ("worker_id", models.CharField(max_length=100, null=True)),
                ("fencing_token", models.BigIntegerField(default=0)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                (
                    "failures",
                    models.IntegerField(
                        default=0, help_text="Earlier attempts that `Retry` counts."
                    ),
                ),
                (
                    "recoveries",
                    models.IntegerField(
                        default=0, help_text="Leases lost since the last progress."
                    ),
                ),
                ("idempotency_key", models.CharField(max_length=255, null=True)),
                ("concurrency_key", models.CharField(max_length=255, null=True)),
                ("if_active", models.CharField(default="wait", max_length=10)),
                ("scheduled_for", models.DateTimeField(null=True)),
                (
                    "run_id",
                    models.BigIntegerField(help_text="Of a repeatable batch job.", null=True),
                ),
                ("instance_key", models.CharField(max_length=32, null=True)),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=models.DO_NOTHING,
                        related_name="partitions",
                        to="batchmeta.job",
                    ),
                ),
                (
                    "partition",
                    models.CharField(blank=True, help_text="As `step:key`.", max_length=100),
                ),
                ("result", models.JSONField(null=True)),
                ("progress", models.JSONField(null=True)),
                ("error_type", models.CharField(blank=True, max_length=255)),
                ("error", models.TextField(blank=True)),
                (
                    "execution",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=models.DO_NOTHING,
                        related_name="attempts",
                        to="batchmeta.jobexecution",
                    ),
                ),
            ],
            options={
                "db_table": table("jobs"),
                "permissions": [
                    ("launch_job", "Can launch any job"),
                    ("cancel_job", "Can cancel job"),
                    ("retry_job", "Can retry job"),
                ],
                "default_permissions": ("view",),
                "base_manager_name": "objects",
                "indexes": [
                    Index(
                        condition=models.Q(("gate", "OPEN"), ("status__in", UNCLAIMED)),
                        fields=["queue", "-priority", "queued_at", "id"],
                        name=index("jobs_claim"),
                    ),
                    Index(
                        condition=models.Q(("gate", "DELAYED"), ("status__in", UNCLAIMED)),
                        fields=["not_before"],
                        name=index("jobs_delayed"),
                    ),
                    Index(
                        condition=models.Q(("gate", "BLOCKED"), ("status__in", UNCLAIMED)),
                        fields=["concurrency_key", "-priority", "queued_at", "id"],
                        name=index("jobs_key_line"),
                    ),
                    Index(
                        condition=models.Q(("status__in", ["RUNNING", "CANCEL_REQUESTED"])),
                        fields=["lease_expires_at", "id"],
                        name=index("jobs_lease"),
                    ),
                    Index(
                        condition=models.Q(("concurrency_key__isnull", False)),
                        fields=["concurrency_key", "status"],
                        name=index("jobs_key"),
                    ),
                    Index(
                        condition=models.Q(("execution__isnull", False)),
                        fields=["execution"],
                        name=index("jobs_execution"),
                    ),
                    Index(
                        condition=models.Q(("parent__isnull", False)),
                        fields=["parent", "status"],
                        name=index("jobs_parent"),
                    ),
                    Index(fields=["status", "completion_time"], name=index("jobs_status")),
                    Index(fields=["type", "status", "completion_time"], name=index("jobs_type")),
                    Index(fields=["queued_at"], name=index("jobs_queued")),
                ],
                "constraints": [
                    UniqueConstraint(
                        fields=("root_job_id", "attempt_number"), name=index("jobs_lineage")
                    ),
                    UniqueConstraint(
                        condition=models.Q(("idempotency_key__isnull", False)),
                        fields=("idempotency_key", "attempt_number"),
                        name=index("jobs_idempotency"),
                    ),
                    UniqueConstraint(
                        condition=models.Q(
                            ("concurrency_key__isnull", False),
                            ("gate", "OPEN"),
                            ("status__in", LIVE),
                        ),
                        fields=("concurrency_key",),
                        name=index("jobs_key_holder"),
                    ),
                    UniqueConstraint(
                        condition=models.Q(("if_active", "reject"), ("status__in", LIVE)),
                        fields=("concurrency_key",),
                        name=index("jobs_key_reject"),
                    ),
                    UniqueConstraint(
                        condition=models.Q(("instance_key__isnull", False), ("status__in", LIVE)),
                        fields=("instance_key", "type"),
                        name=index("jobs_live_instance"),
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("host", models.CharField(max_length=255)),
                ("pid", models.IntegerField()),
                ("version", models.CharField(max_length=50)),
                ("threads", models.IntegerField()),
                ("queues", models.JSONField(default=list, help_text="Empty for every queue.")),
                (
                    "types",
                    models.JSONField(
                        default=list, help_text="The names of the jobs that it knows."
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("heartbeat_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
            ],
            options={
                "db_table": table("workers"),
                "default_permissions": ("view",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("paused_at", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": table("queues"),
                "permissions": [
                    ("pause_queue", "Can pause queue"),
                    ("resume_queue", "Can resume queue"),
                ],
                "default_permissions": ("view",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                ("key", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("type", models.CharField(max_length=100)),
                ("next_tick", models.DateTimeField()),
                ("last_tick", models.DateTimeField(null=True)),
                ("last_job_id", models.UUIDField(null=True)),
            ],
            options={
                "db_table": table("schedules"),
                "default_permissions": ("view",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Overview",
            fields=[],
            options={"verbose_name_plural": "overview", "proxy": True, "default_permissions": ()},
            bases=("batchmeta.queue",),
        ),
        migrations.CreateModel(
            name="Catalogue",
            fields=[],
            options={"verbose_name_plural": "catalogue", "proxy": True, "default_permissions": ()},
            bases=("batchmeta.schedule",),
        ),
    ]
