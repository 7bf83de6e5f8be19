apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: atlas

images:
  - name: atlas
    newName: registry.example.com/atlas
    newTag: "1"

# SECRET_KEY and DATABASE_URL come from the Secret `atlas`, which you create.
configMapGenerator:
  - name: atlas
    literals:
      - ALLOWED_HOSTS=atlas.example.com

resources:
  - migration.yaml
  - site.yaml
  - workers.yaml
  - scaler.yaml
