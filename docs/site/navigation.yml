# The site's navigation. A page that is missing here fails `make docs`.
root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/index
      - file: docs/tutorial
  - caption: How to import and export
    entries:
      - file: docs/howto/importing
      - file: docs/howto/import-job
      - file: docs/howto/corrections
      - file: docs/howto/live-tables
      - file: docs/howto/price-feed
      - file: docs/howto/orders
      - file: docs/howto/xml
      - file: docs/howto/paged-api
      - file: docs/howto/upload-view
      - file: docs/howto/backfill
  - caption: How to write jobs
    entries:
      - file: docs/howto/schedules
      - file: docs/howto/limits
      - file: docs/howto/when-a-job-ends
      - file: docs/howto/waiting
      - file: docs/howto/child-jobs
      - file: docs/howto/partitions
      - file: docs/howto/middleware
      - file: docs/howto/tenants
      - file: docs/howto/testing
  - caption: How to deploy
    entries:
      - file: docs/howto/operating
      - file: docs/howto/files
      - file: docs/howto/kubernetes
      - file: docs/howto/running-on-celery
      - file: docs/howto/moving-from-celery
      - file: docs/howto/moving-from-django-import-export
      - file: docs/howto/spring-batch
  - caption: Explanation
    entries:
      - file: docs/topics/jobs
      - file: docs/topics/batch-jobs
      - file: docs/topics/workers
      - file: docs/guarantees
      - file: docs/performance
      - file: docs/architecture
  - caption: Reference
    entries:
      - file: docs/reference
      - file: docs/reference/readers
      - file: docs/reference/writers
      - file: docs/reference/cells
      - file: docs/reference/admin
      - file: docs/reference/api
      - file: docs/reference/databases
      - file: CHANGELOG
      - file: CONTRIBUTING
