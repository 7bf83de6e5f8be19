# Runs once for each deploy. A Job cannot be changed, so delete the last one first.
apiVersion: batch/v1
kind: Job
metadata:
  name: migration
spec:
  template:
    spec:
      restartPolicy: OnFailure
      initContainers:
        - name: migrate
          command: [python, manage.py, migrate, --noinput]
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
        # The scaler sees a schedule in code only once a worker has stored it, and there may be
        # no worker. This one does that and leaves, since its queue has no jobs.
        - name: store-schedules
          command: [python, manage.py, batch, worker, --burst, --processes=0, --queues=no-jobs]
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
