"""Kubernetes's API server and its etcd, on loopback. Nothing runs the pods that it stores."""

import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from tests.support.postgres import free_port
from tests.support.processes import ROOT, wait_until

PREFIX = Path(os.environ.get("KUBERNETES_PREFIX", ROOT / ".kubernetes"))
PROGRAMS = PREFIX / "bin"


class Cluster:
    def __init__(self, directory):
        self.directory, self.port, self.token = directory, free_port(), secrets.token_hex()

    def kubectl(self, *arguments, given=None, check=True):
        """Run it against this server alone, whatever the user's own configuration names."""
        command = [
            *(PROGRAMS / "kubectl", f"--server=https://127.0.0.1:{self.port}"),
            *(f"--token={self.token}", f"--certificate-authority={self.directory}/apiserver.crt"),
            *("--warnings-as-errors", *arguments),
        ]
        done = subprocess.run(
            command,
            input=given and yaml.safe_dump_all(given),
            env={"HOME": str(self.directory)},
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stderr
        return done

    @contextmanager
    def running(self):
        store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        etcd = [
            *("etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
            *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
            f"--initial-cluster=default={peers}",
        ]
        server = [
            *("kube-apiserver", f"--etcd-servers={store}", f"--secure-port={self.port}"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
            *("--cert-dir=.", "--token-auth-file=tokens", "--authorization-mode=RBAC"),
            # It makes this key for TLS, and here it may sign with it too.
            "--service-account-key-file=apiserver.key",
            "--service-account-signing-key-file=apiserver.key",
            "--service-account-issuer=https://127.0.0.1",
        ]
        (self.directory / "tokens").write_text(f"{self.token},admin,1,system:masters\n")
        with ExitStack() as stack:
            started = [stack.enter_context(self._process(*each)) for each in (etcd, server)]

            def is_ready():
                assert all(each.poll() is None for each in started), f"See {self.directory}/*.log"
                return not self.kubectl("get", "--raw=/readyz", check=False).returncode

            wait_until(is_ready, timeout=120, pause=0.3)
            yield self

    @contextmanager
    def _process(self, program, *arguments):
        command = [PROGRAMS / program, *arguments]
        with (
            (self.directory / f"{program}.log").open("w") as log,
            subprocess.Popen(
                command, cwd=self.directory, env={}, stdout=log, stderr=log
            ) as process,
        ):
            try:
                yield process
            finally:
                process.kill()
