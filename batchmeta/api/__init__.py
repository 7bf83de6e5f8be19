"""The REST API. Mount it with `include("batchmeta.api.urls")`."""
