"""How soon each end of a PostgreSQL connection gives up on another that has gone silent.

Left to the operating system, that takes a quarter of an hour if data is under way, and otherwise
two hours.
"""

import os
from collections.abc import Mapping
from typing import Any

from batchmeta import conf

CLIENT = ("keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout")
SERVER = tuple(f"tcp_{name.removeprefix('tcp_')}" for name in CLIENT)
PROBES = 4


def for_client(options: Mapping[str, Any]) -> dict[str, int]:
    """Return what to add to libpq's options, so that a worker can reconnect within its leases."""
    if "service" in options or "PGSERVICE" in os.environ:
        return {}  # An option would override whatever the service file says.
    seconds = min(10, conf.get().LEASE_SECONDS / 3)
    added = _fill(CLIENT, options, seconds)
    if "connect_timeout" not in options and "PGCONNECT_TIMEOUT" not in os.environ:
        added["connect_timeout"] = max(3, int(seconds / 2))
    return added


def for_server(configured: Mapping[str, Any]) -> dict[str, int]:
    """Return what to set in a session, so that a lost worker's locks end with its leases."""
    return _fill(SERVER, configured, min(300, conf.get().LEASE_SECONDS))


def _fill(names: tuple[str, ...], own: Mapping[str, Any], seconds: float) -> dict[str, int]:
    """Return the values that the site has not set, to give up after `seconds`, or 5 at least."""
    step = max(1, int(seconds / (1 + PROBES)))
    idle, interval, count = map(int, map(own.get, names, (step, step, PROBES)))
    # Probes go out only while no data is under way. The last value covers the rest of the time.
    # It also overrides the count, so it has to agree with the other three.
    values = (idle, interval, count, 1000 * (idle + interval * count))
    return {name: value for name, value in zip(names, values, strict=True) if name not in own}
