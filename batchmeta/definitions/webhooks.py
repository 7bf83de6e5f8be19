"""Reads an endpoint of the WEBHOOKS setting. No error repeats a URL, which may hold a token."""

import re
from base64 import b64decode
from contextlib import suppress
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from batchmeta.conf import Endpoint

PREFIX = "whsec_"
SHORTEST_KEY = 24


def url_of(endpoint: Endpoint) -> str:
    """Return an endpoint's URL, or raise `ImproperlyConfigured`."""
    with suppress(ValueError):
        parts = urlsplit(endpoint.URL)
        is_plain = re.fullmatch("[!-~]+", endpoint.URL) and "@" not in parts.netloc
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return endpoint.URL
    raise ImproperlyConfigured(
        "A webhook's URL must start with https:// or http:// and a host, and be in ASCII, "
        "with no space, user name or password."
    )


def signing_key(endpoint: Endpoint) -> bytes:
    """Return the key in an endpoint's secret, or raise `ImproperlyConfigured`."""
    encoded = endpoint.SECRET.get_secret_value().removeprefix(PREFIX)
    with suppress(ValueError):
        if (
            len(key := b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
            >= SHORTEST_KEY
        ):
            return key
    raise ImproperlyConfigured(
        f"A webhook's SECRET must be {PREFIX} and at least {SHORTEST_KEY} random bytes in base64, "
        "as from `openssl rand -base64 32`."
    )
