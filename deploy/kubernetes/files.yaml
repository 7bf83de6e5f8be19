# Uploads and exports. The site stores a file, and any worker on any node may read it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: files
spec:
  # Add a storageClassName if your default class cannot be shared between nodes.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
