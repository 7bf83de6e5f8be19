"""How soon each end of a PostgreSQL connection gives up on another that has gone silent.

Left to the operating system, that takes a quarter of an hour if data is under way, and otherwise
two hours.
"""

import json
import os
from collections.abc import Collection, Mapping
from typing import Any

from batchmeta import conf

CLIENT = ("keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout")
SERVER = tuple(f"tcp_{name.removeprefix('tcp_')}" for name in CLIENT)
PROBES = 4

# A pooler makes up a process id for its client. There this finds nothing: the session is not ours.
READ = """
    SELECT name, source, setting FROM pg_settings WHERE name = ANY(%s) AND pg_backend_pid() = %s
"""
WRITE = "SELECT set_config(key, value, false) FROM json_each_text(%s::json)"


def for_client(options: Mapping[str, Any]) -> dict[str, int]:
    """Return what to add to libpq's options, so that a worker can reconnect within its leases."""
    if "service" in options or "PGSERVICE" in os.environ:
        return {}  # An option would override whatever the service file says.
    seconds = min(10, conf.get().LEASE_SECONDS / 3)
    added = _fill(CLIENT, options, seconds)
    if "connect_timeout" not in options and "PGCONNECT_TIMEOUT" not in os.environ:
        added["connect_timeout"] = max(3, int(seconds / 2))
    return added


def set_at_server(driver: Any, lifted: Collection[str]) -> None:
    """Have the server end a silent worker's session, and so its locks, when its leases end.

    The timeouts in `lifted` are turned off, as they would end the sessions of a live worker too.
    These are not among libpq's options, since PgBouncer would refuse the connection.
    """
    with driver.cursor() as cursor:
        cursor.execute(READ, [[*SERVER, *lifted], driver.info.backend_pid])
        if found := cursor.fetchall():
            own = {name: value for name, source, value in found if source != "default"}
            added = _fill(SERVER, own, min(300, conf.get().LEASE_SECONDS))
            added |= {name: 0 for name in lifted if name in own}
            cursor.execute(WRITE, [json.dumps(added)])


def _fill(names: tuple[str, ...], own: Mapping[str, Any], seconds: float) -> dict[str, int]:
    """Return the values that the site has not set, to give up after `seconds`, or 5 at least."""
    step = max(1, int(seconds / (1 + PROBES)))
    idle, interval, count = map(int, map(own.get, names, (step, step, PROBES)))
    # Probes go out only while no data is under way. The last value covers the rest of the time.
    # It also overrides the count, so it has to agree with the other three.
    values = (idle, interval, count, 1000 * (idle + interval * count))
    return {name: value for name, value in zip(names, values, strict=True) if name not in own}
