"""Fills a migrated, empty PostgreSQL database with thirty days of a busy site, by SQL.

Of the queue's rows 3% are unfinished: two thirds ready, the rest delayed, in line for a key or
running. One attempt in twenty failed and was tried again, and a few failed for good.
"""

from django.db import connections, transaction

from batchmeta import conf

BATCH_JOBS = ["import_atlas", "end_of_day", "export_ledger", "reindex"]
PLAIN_JOBS = ["send_receipt", "resize_image", "sync_contact"]
QUEUES = ["default", "mail", "media"]
RUNNING_EXECUTIONS = 5
RUNNING_JOBS = 40
TRACEBACK = "OSError: The share is gone\n\nTraceback (most recent call last):\n" + 12 * (
    '  File "/srv/site/shop/jobs.py", line 40, in end_of_day\n    load(file)\n'
)

HISTORY = """
CREATE FUNCTION pg_temp.uuid_of(n bigint) RETURNS uuid IMMUTABLE LANGUAGE sql
RETURN (lpad(to_hex(n), 12, '0') || left(md5(n::text), 20))::uuid;

CREATE TEMPORARY TABLE plan ON COMMIT DROP AS
SELECT n, instance, status, started, (%(batch_jobs)s::text[])[1 + mod(instance, 4)] AS name,
       CASE WHEN status <> 'STARTED' THEN started + (5 + mod(n * 7, 20)) * interval '1 s' END ended,
       CASE WHEN status = 'FAILED' THEN %(traceback)s ELSE '' END AS message
FROM generate_series(1, %(executions)s::bigint) n, LATERAL (SELECT
    n - (n > 1 AND mod(n, 20) = 1)::int AS instance,
    now() - interval '30 s' - interval '30 days' * (1 - n::float / %(executions)s) AS started,
    CASE WHEN n > %(executions)s - %(running_executions)s THEN 'STARTED'
         WHEN mod(n, 20) = 0 OR mod(n, 500) = 7 THEN 'FAILED'
         WHEN mod(n, 500) = 8 THEN 'STOPPED' ELSE 'COMPLETED' END AS status) derived;

INSERT INTO {prefix}job_instance (job_instance_id, version, job_name, job_key)
SELECT n, 0, name, md5(n::text) FROM plan WHERE n = instance;

INSERT INTO {prefix}job_execution (job_execution_id, version, job_instance_id, create_time,
    start_time, end_time, status, exit_code, exit_message, last_updated)
SELECT n, 2, instance, started AT TIME ZONE %(zone)s, started AT TIME ZONE %(zone)s,
       ended AT TIME ZONE %(zone)s, status, replace(status, 'STARTED', 'UNKNOWN'), message,
       coalesce(ended, now()) AT TIME ZONE %(zone)s
FROM plan;

INSERT INTO {prefix}job_execution_context (job_execution_id, short_context)
SELECT n, json_build_object('batch', instance) FROM plan;

INSERT INTO {prefix}job_execution_params
    (job_execution_id, parameter_name, parameter_type, parameter_value, identifying)
SELECT n, parameter.* FROM plan, LATERAL (VALUES
    ('directory', 'java.lang.String', '/data/' || instance, 'Y'),
    ('chunk_size', 'java.lang.Long', '1000', 'N')) parameter;

-- An execution that does not complete ends in its second step, and a restart begins there.
CREATE TEMPORARY TABLE step_plan ON COMMIT DROP AS
SELECT 3 * n - 3 + place AS id, n, step, place,
       CASE WHEN place = 2 THEN status ELSE 'COMPLETED' END AS status,
       CASE WHEN place = 2 THEN message ELSE '' END AS message,
       started + (place - 1) * interval '1 s' AS started,
       CASE WHEN place = 2 THEN ended ELSE started + place * interval '1 s' END AS ended,
       CASE WHEN place = 3 THEN 0 WHEN place = 1 THEN 1000 ELSE 20000 END AS records,
       (place = 2 AND mod(n, 10) = 0)::int * 3 AS skips
FROM plan, unnest(ARRAY['prepare', 'load', 'summarise']) WITH ORDINALITY steps (step, place)
WHERE (place > 1 OR n = instance) AND (place < 3 OR status = 'COMPLETED');

INSERT INTO {prefix}step_execution (step_execution_id, version, step_name, job_execution_id,
    create_time, start_time, end_time, status, commit_count, read_count, filter_count,
    write_count, read_skip_count, write_skip_count, process_skip_count, rollback_count,
    exit_code, exit_message, last_updated)
SELECT id, 1, step, n, started AT TIME ZONE %(zone)s, started AT TIME ZONE %(zone)s,
       ended AT TIME ZONE %(zone)s, status, greatest(records / 1000, 1), records, 0,
       records - skips, 0, skips, 0, skips, replace(status, 'STARTED', 'EXECUTING'), message,
       coalesce(ended, now()) AT TIME ZONE %(zone)s
FROM step_plan;

INSERT INTO {prefix}step_execution_context (step_execution_id, short_context)
SELECT id, CASE WHEN records = 0 THEN json_build_object('rows', n) ELSE json_build_object(
    'batchmeta.position', records,
    'batchmeta.progress', CASE WHEN status = 'COMPLETED' THEN 1 ELSE 0.4 END) END
FROM step_plan;

INSERT INTO {prefix}skipped_items (step_execution_id, phase, source, line, item, error)
SELECT id, 'write', 'trades.csv', 1000 * k, json_build_object('id', 1000 * k, 'amount', '-1'),
       'ValidationError: amount: It must be positive.'
FROM step_plan, generate_series(1, skips) k
"""

QUEUE = """
-- Keys are spread out so that they rise with time across both kinds of job.
CREATE TEMPORARY VIEW attempts AS
SELECT 2 * (n * %(finished)s / %(executions)s) + 1 AS id,
       2 * (instance * %(finished)s / %(executions)s) + 1 AS root, name AS type,
       jsonb_build_object('directory', '/data/' || instance, 'chunk_size', 1000) AS payload,
       'default' AS queue, replace(replace(status, 'STARTED', 'RUNNING'), 'STOPPED', 'CANCELLED')
       AS status, 'OPEN' AS gate, started - interval '1 s' AS queued, NULL::timestamptz AS due,
       ended, NULL AS idempotency_key, NULL AS concurrency_key, n AS execution,
       md5(instance::text) AS instance_key
FROM plan
UNION ALL
SELECT 2 * n, 2 * first, (%(plain_jobs)s::text[])[1 + mod(first, 3)],
       jsonb_build_object('order_id', first), (%(queues)s::text[])[1 + mod(first, 3)],
       CASE WHEN mod(n, 20) = 0 OR mod(n, 500) = 7 THEN 'FAILED'
            WHEN mod(n, 500) = 8 THEN 'CANCELLED' ELSE 'COMPLETED' END,
       'OPEN', queued, NULL, queued + (1100 + mod(n * 37, 900)) * interval '1 ms',
       CASE WHEN mod(first, 5) = 2 THEN 'order-' || first END,
       CASE WHEN mod(first, 10) = 3 THEN 'customer-' || mod(first, 1000) END, NULL, NULL
FROM generate_series(1, %(finished)s::bigint) n, LATERAL (SELECT
    n - (n > 1 AND mod(n, 20) = 1)::int AS first,
    now() - interval '10 min' - interval '30 days' * (1 - n::float / %(finished)s) AS queued) d
UNION ALL
SELECT 2 * (%(finished)s + n), 2 * (%(finished)s + n), (%(plain_jobs)s::text[])[1 + mod(n, 3)],
       jsonb_build_object('order_id', %(finished)s + n), (%(queues)s::text[])[1 + mod(n, 3)],
       CASE WHEN running THEN 'RUNNING' ELSE 'QUEUED' END, gate,
       now() - interval '10 min' * (1 - n::float / %(unfinished)s),
       CASE WHEN gate = 'DELAYED' THEN now() + interval '1 day' + n * interval '1 s' END, NULL,
       NULL, CASE WHEN n <= 10 OR gate = 'BLOCKED' THEN 'customer-' || mod(n / 15 + n, 10) END,
       NULL, NULL
FROM generate_series(1, %(unfinished)s::bigint) n, LATERAL (SELECT n <= %(running_jobs)s running) r,
LATERAL (SELECT CASE WHEN running OR mod(n, 15) > 4 THEN 'OPEN'
                     WHEN mod(n, 15) = 0 THEN 'BLOCKED' ELSE 'DELAYED' END AS gate) g;

INSERT INTO {prefix}jobs (id, job_id, root_job_id, attempt_number, type, payload, secrets, queue,
    priority, status, gate, queued_at, not_before, execution_time, completion_time, worker_id,
    fencing_token, lease_expires_at, failures, recoveries, idempotency_key, concurrency_key,
    if_active, instance_key, execution_id, error_type, error, partition)
SELECT id, pg_temp.uuid_of(id), pg_temp.uuid_of(root), 1 + (id <> root)::int, type, payload,
       jsonb_build_object(), queue, 0, status, gate, queued, due,
       CASE WHEN status <> 'QUEUED' THEN least(queued + interval '1 s', now()) END, ended,
       CASE WHEN status <> 'QUEUED' THEN 'worker-' || mod(id / 2, 4) END,
       (status <> 'QUEUED')::int + (id <> root)::int,
       CASE WHEN status = 'RUNNING' THEN now() + interval '1 day' END, (id <> root)::int, 0,
       idempotency_key, concurrency_key, 'wait', instance_key, execution,
       CASE WHEN status = 'FAILED' THEN 'builtins.OSError' ELSE '' END,
       CASE WHEN status = 'FAILED' THEN %(traceback)s ELSE '' END, ''
FROM attempts ORDER BY id;

DROP VIEW attempts;

INSERT INTO {prefix}workers
    (id, host, pid, version, threads, queues, types, started_at, heartbeat_at, expires_at)
SELECT 'worker-' || n, 'host-' || n, 1000 + n, '0', 12, '[]',
       to_jsonb(%(batch_jobs)s::text[] || %(plain_jobs)s::text[]),
       now() - interval '1 day', now(), now() + interval '1 day'
FROM generate_series(0, 3) n;

SELECT setval(pg_get_serial_sequence('{prefix}jobs', 'id'), max(id)) FROM {prefix}jobs;
SELECT setval(%(instance_sequence)s, %(executions)s), setval(%(execution_sequence)s,
    %(executions)s), setval(%(step_sequence)s, 3 * %(executions)s)
"""


def seed(jobs=1_000_000, executions=100_000):
    """Add `jobs` queue rows, of which `executions` (a multiple of 20) each made an execution."""
    unfinished = jobs * 3 // 100
    values = {
        "executions": executions,
        "finished": jobs - executions - unfinished,
        "unfinished": unfinished,
        "running_executions": RUNNING_EXECUTIONS,
        "running_jobs": RUNNING_JOBS,
        "batch_jobs": BATCH_JOBS,
        "plain_jobs": PLAIN_JOBS,
        "queues": QUEUES,
        "traceback": TRACEBACK,
        "zone": str(conf.get().HISTORY_TIME_ZONE),
        "instance_sequence": conf.instance_sequence(),
        "execution_sequence": conf.execution_sequence(),
        "step_sequence": conf.step_sequence(),
    }
    alias = conf.get().DATABASE
    with connections[alias].cursor() as cursor:
        with transaction.atomic(alias):
            cursor.execute("SET LOCAL work_mem = '256MB'")
            for script in (HISTORY, QUEUE):
                cursor.execute(script.format(prefix=conf.table("")), values)
        cursor.execute("VACUUM ANALYZE")
