apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: database
spec:
  secretTargetRef:
    - {parameter: connection, name: atlas, key: DATABASE_URL}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: workers
spec:
  scaleTargetRef: {name: workers}
  minReplicaCount: 0
  maxReplicaCount: 10
  pollingInterval: 10
  cooldownPeriod: 120
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Kubernetes cannot tell which pods are busy. So none leaves until all are idle, and then
        # KEDA scales to zero.
        scaleDown: {selectPolicy: Disabled}
  triggers:
    - type: postgresql
      authenticationRef: {name: database}
      metadata:
        targetQueryValue: "4" # The threads of one pod.
        query: |
          WITH live AS NOT MATERIALIZED (
            SELECT * FROM batch_jobs
            WHERE status IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED')
          ), unclaimed AS NOT MATERIALIZED (
            SELECT * FROM batch_jobs
            WHERE status IN ('QUEUED', 'RETRY_PENDING')
              AND queue NOT IN (SELECT name FROM batch_queues WHERE paused_at IS NOT NULL)
          ), busy AS (
            -- Jobs that run or have lost their worker, and jobs that are ready.
            SELECT FROM batch_jobs WHERE status IN ('RUNNING', 'CANCEL_REQUESTED')
            UNION ALL SELECT FROM unclaimed WHERE gate = 'OPEN'
            UNION ALL SELECT FROM unclaimed WHERE gate = 'FAIR'
            LIMIT 1000
          )
          -- Only a worker moves the rest on, so ask for one. A minute lets its pod start.
          SELECT CASE
            WHEN count(*) > 0 THEN count(*)
            -- A delayed job or a retry.
            WHEN (
              SELECT min(not_before) FROM unclaimed WHERE gate = 'DELAYED'
            ) < now() + interval '1 minute' THEN 1
            -- A schedule's tick, or its expect_within.
            WHEN (SELECT min(next_tick) FROM batch_schedules) < now() + interval '1 minute' THEN 1
            WHEN (SELECT min(due_at) FROM batch_deadlines) < now() + interval '1 minute' THEN 1
            -- The end of a sleep or a wait, or a message that has just been sent.
            WHEN (SELECT min(check_at) FROM batch_job_waits) < now() + interval '1 minute' THEN 1
            WHEN (SELECT min(check_at) FROM batch_job_messages) IS NOT NULL THEN 1
            -- A job whose rate has room again.
            WHEN EXISTS (
              SELECT FROM (SELECT DISTINCT rate_key FROM unclaimed WHERE gate = 'THROTTLED') line
              WHERE NOT EXISTS (
                SELECT FROM batch_rate_windows
                WHERE key = line.rate_key AND due_at > now() + interval '1 minute'
              )
            ) THEN 1
            -- A job whose concurrency key nobody holds.
            WHEN EXISTS (
              SELECT FROM (SELECT DISTINCT concurrency_key FROM unclaimed WHERE gate = 'BLOCKED') line
              WHERE NOT EXISTS (
                SELECT FROM live
                WHERE concurrency_key = line.concurrency_key
                  AND gate IN ('OPEN', 'FAIR', 'THROTTLED')
              )
            ) THEN 1
            -- A parent that is stopping, has ended, or has no child job under way.
            WHEN EXISTS (
              SELECT FROM batch_job_fan_outs fan_out
              JOIN batch_jobs parent ON parent.id = fan_out.waiter_id
              LEFT JOIN batch_job_execution execution ON job_execution_id = parent.execution_id
              WHERE active_since IS NOT NULL AND (
                execution.status = 'STOPPING'
                OR NOT EXISTS (SELECT FROM live WHERE root_job_id = parent.root_job_id)
                OR parent.status = 'WAITING' AND NOT EXISTS (
                  SELECT FROM batch_job_children JOIN live USING (root_job_id)
                  WHERE fan_out_id = fan_out.id AND gate <> 'HELD'
                )
              )
            ) THEN 1
            ELSE 0
          END
          FROM busy
