apiVersion: v1
kind: Service
metadata:
  name: site
spec:
  selector: {app: site}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
spec:
  replicas: 2
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site}
    spec:
      terminationGracePeriodSeconds: 30 # The sleep below, and gunicorn's --graceful-timeout.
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
        - name: site
          ports:
            - {name: http, containerPort: 8000}
          # Neither probe needs the database, since a restart would not bring that back.
          readinessProbe:
            httpGet:
              path: /admin/login/
              port: http
              httpHeaders: [{name: Host, value: localhost}]
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: http}
            initialDelaySeconds: 10
          lifecycle:
            preStop:
              sleep: {seconds: 5} # Requests still arrive while the Service drops this pod.
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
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
