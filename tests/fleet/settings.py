"""The fault run's site on several hosts. Its workers have no timeouts but batchmeta's own."""

import os

from tests.fleet.network import ADDRESSES

SECRET_KEY = "fleet"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = [
    *("django.contrib.auth", "django.contrib.contenttypes"),
    *("batchmeta", "tests.chaos", "tests.fleet"),
]

pooled = os.environ.get("FLEET_HOST") == "pooled"
servers = ["pooler"] if pooled else ["primary", "standby"]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": "postgres",
        "USER": "batchmeta",
        "HOST": ",".join(ADDRESSES[name] for name in servers),
        "OPTIONS": {} if pooled else {"target_session_attrs": "read-write"},
    }
}

STORAGES = {
    "s3": {
        "BACKEND": "tests.fleet.storage.Storage",
        # Given keys and a given endpoint keep boto from looking for either anywhere else.
        "OPTIONS": {
            "endpoint_url": f"http://{ADDRESSES['storage']}",
            "region_name": "us-east-1",
            "bucket_name": "files",
            "access_key": "test",
            "secret_key": "test",
        },
    }
}
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

LEASE = int(os.environ["FLEET_LEASE"])
BATCHMETA = {"LEASE_SECONDS": LEASE, "NOTIFY": not pooled}
