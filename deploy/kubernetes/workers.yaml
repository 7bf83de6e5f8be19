apiVersion: apps/v1
kind: Deployment
metadata:
  name: workers
spec:
  # No `replicas`: the scaler sets it, and a deploy must not undo that.
  selector:
    matchLabels: {app: workers}
  template:
    metadata:
      labels: {app: workers}
    spec:
      terminationGracePeriodSeconds: 35 # --grace, and 10 to hand the jobs back.
      initContainers:
        # Fails, and is tried again, until the migration has run.
        - name: migrated
          command: [python, manage.py, migrate, --check]
          image: atlas
          envFrom:
            - configMapRef: {name: atlas}
            - secretRef: {name: atlas}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
      containers:
        - name: worker
          command: [python, manage.py, batch, worker]
          args: [--threads=4, --grace=25, --max-memory=400M, --health-file=/tmp/alive]
          # The worker touches the file every second, also while the database is down.
          startupProbe:
            exec:
              command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -1)"']
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec:
              command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -1)"']
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi} # Room for a process at --max-memory, and its replacement.
          image: atlas
          envFrom:
            - configMapRef: {name: atlas}
            - secretRef: {name: atlas}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: tmp, emptyDir: {}}
