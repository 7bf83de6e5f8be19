# The site's navigation. A page that is missing here fails `make docs`.
root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/tutorial
      - file: docs/howto/importing
      - file: docs/howto/live-tables
  - caption: Jobs
    entries:
      - file: docs/topics/jobs
      - file: docs/howto/schedules
      - file: docs/howto/limits
      - file: docs/howto/when-a-job-ends
      - file: docs/howto/middleware
      - file: docs/howto/testing
  - caption: Batch jobs
    entries:
      - file: docs/topics/batch-jobs
      - file: docs/reference/readers-and-writers
      - file: docs/reference/cells
      - file: docs/howto/partitions
      - file: docs/howto/child-jobs
      - file: docs/howto/waiting
  - caption: Recipes
    entries:
      - file: docs/howto/price-feed
      - file: docs/howto/orders
      - file: docs/howto/upload-view
      - file: docs/howto/backfill
      - file: docs/howto/paged-api
      - file: docs/howto/xml
  - caption: In production
    entries:
      - file: docs/howto/operating
      - file: docs/reference/admin
      - file: docs/howto/files
      - file: docs/reference/databases
      - file: docs/howto/kubernetes
      - file: docs/howto/running-on-celery
      - file: CHANGELOG
  - caption: Moving to batchmeta
    entries:
      - file: docs/howto/moving-from-celery
      - file: docs/howto/moving-from-django-import-export
      - file: docs/howto/spring-batch
  - caption: Reference
    entries:
      - file: docs/reference
      - file: docs/reference/api
  - caption: How it works
    entries:
      - file: docs/guarantees
      - file: docs/topics/workers
      - file: docs/performance
      - file: docs/architecture
      - file: CONTRIBUTING
