"""Hosts, each a network namespace, and the switch that joins them and can drop their packets."""

import os
import secrets
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.processes import wait_until

# A range that is reserved for documentation.
SWITCH = "192.0.2.1"
ADDRESSES = {
    name: f"192.0.2.{number}"
    for number, name in enumerate(
        (
            *("primary", "standby", "floating", "pooler", "storage", "distant", "proxy"),
            *("psycopg", "psycopg2", "pooled", "spare"),
        ),
        10,
    )
}
# At the switch, since a sender learns of a packet that its own firewall drops. ARP still passes,
# or the sender would soon be told that there is no route.
RULES = """
table bridge fleet {
    set cut { type ipv4_addr; }
    chain drop_cut { ip saddr @cut drop; ip daddr @cut drop; }
    chain between_hosts { type filter hook forward priority 0; jump drop_cut; }
    chain to_the_switch { type filter hook input priority 0; jump drop_cut; }
    chain from_the_switch { type filter hook output priority 0; jump drop_cut; }
}
"""


def call(command, **options):
    subprocess.run(command.split(), check=True, text=True, **options)


class Network:
    def __init__(self, logs):
        self.logs = logs
        self._token = secrets.token_hex(4)
        # The namespaces' names, shared memory and the servers' data then go with this process too.
        for directory in ("/run", "/dev/shm", tempfile.gettempdir()):
            subprocess.run(["mount", "-t", "tmpfs", "tmpfs", directory], check=True)
        commands = f"""
            link set lo up
            link add name switch type bridge
            address add {SWITCH}/24 dev switch
            link set switch address 02:00:00:00:00:01 up
        """
        call("ip -batch -", input=commands.strip())
        call("nft -f -", input=RULES)

    def add(self, name):
        return Host(name, f"batchmeta-{self._token}-{name}", self.logs / f"{name}.log")


class Host:
    def __init__(self, name, namespace, log):
        self.name, self.address, self.log = name, ADDRESSES[name], log
        self._namespace = namespace
        self._processes = []
        call(f"ip netns add {namespace}")
        call(f"ip link add name to-{name} up master switch type veth peer eth0 netns {namespace}")
        self.ip("link set lo up", "link set eth0 up", f"address add {self.address}/24 dev eth0")

    def ip(self, *commands):
        call(f"ip -netns {self._namespace} -batch -", input="\n".join(commands))

    def cut_off(self):
        call(f"nft add element bridge fleet cut {{ {self.address} }}")

    def restore(self):
        call(f"nft delete element bridge fleet cut {{ {self.address} }}")

    def start(self, *command, user=None, **options):
        """Start a process on this host, with its output in the host's log."""
        if user:
            command = ["setpriv", "--reuid", user, "--clear-groups", "--regid", "65534", *command]
        with self.log.open("a") as log:
            process = subprocess.Popen(
                ["ip", "netns", "exec", self._namespace, *map(str, command)],
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )
        self._processes.append(process)
        return process

    def start_apart(self, *command, **options):
        """Start a process with this host's name, and a temporary directory that no other sees.

        Return it, and the way into that directory from outside.
        """
        script = f'hostname {self.name} && mount -t tmpfs tmpfs "$TMPDIR" && exec "$@"'
        process = self.start("unshare", "--uts", "sh", "-c", script, "sh", *command, **options)
        ours = Path(tempfile.gettempdir())
        own = Path(f"/proc/{process.pid}/root{ours}")
        self.wait_until(lambda: own.stat().st_dev != ours.stat().st_dev)
        return process, own

    def wait_until(self, condition):
        def met():
            if any(process.poll() for process in self._processes):
                raise RuntimeError(f"A process on {self.name} failed:\n{self.log.read_text()}")
            return condition()

        return wait_until(met, timeout=120)

    def wait_for_port(self, port):
        def listens():
            with suppress(OSError), socket.create_connection((self.address, port), timeout=1):
                return True

        self.wait_until(listens)

    def switch_off(self):
        for pid in subprocess.check_output(["ip", "netns", "pids", self._namespace]).split():
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        while self._processes:
            self._processes.pop().wait()
