# The site's navigation. A page that is missing here fails `make docs`.
root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/tutorial
      - file: docs/importing
      - file: docs/live-tables
  - caption: Jobs
    entries:
      - file: docs/jobs-and-queue
      - file: docs/schedules
      - file: docs/limits
      - file: docs/when-a-job-ends
      - file: docs/middleware
      - file: docs/testing
  - caption: Batch jobs
    entries:
      - file: docs/batch-jobs
      - file: docs/readers-and-writers
      - file: docs/cells
      - file: docs/partitions
      - file: docs/child-jobs
      - file: docs/waiting
  - caption: Recipes
    entries:
      - file: docs/recipes/price-feed
      - file: docs/recipes/orders
      - file: docs/recipes/upload-view
      - file: docs/recipes/backfill
      - file: docs/recipes/paged-api
      - file: docs/recipes/xml
  - caption: In production
    entries:
      - file: docs/operating
      - file: docs/admin
      - file: docs/files
      - file: docs/databases
      - file: docs/kubernetes
      - file: docs/running-on-celery
      - file: CHANGELOG
  - caption: Moving to batchmeta
    entries:
      - file: docs/moving-from-celery
      - file: docs/moving-from-django-import-export
      - file: docs/spring-batch
  - caption: Reference
    entries:
      - file: docs/reference
      - file: docs/api
  - caption: How it works
    entries:
      - file: docs/guarantees
      - file: docs/inside-a-worker
      - file: docs/performance
      - file: docs/architecture
      - file: CONTRIBUTING
