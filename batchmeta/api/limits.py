"""What one request may ask for. `definitions.payload_limits` limits a job's parameters."""

MAX_JSON_BYTES = 2_000_000
MAX_MULTIPART_BYTES = 1_000_000_000
MAX_BULK_JOBS = 1000
MAX_PARAMETER_FILTERS = 5
PAGE_SIZE = 50
MAX_PAGE_SIZE = 200
