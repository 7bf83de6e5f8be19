"""Follows the Dockerfile in a directory, and runs the manifests' containers as plain processes.

This Python stands in for the base image, and every absolute path moves into the directory.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.deploy import manifests
from tests.support.processes import ROOT


class Image:
    def __init__(self, directory):
        self.directory = directory
        # pip downloads nothing, and so only confirms that the pinned versions are installed.
        self.environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "PIP_NO_INDEX": "1",
            "PIP_QUIET": "1",
        }
        self.workdir = self.default_command = None

    def build(self):
        context = self._context()
        text = (ROOT / "deploy" / "Dockerfile").read_text().replace("\\\n", "")
        for instruction, rest in re.findall(r"^([A-Z]+) (.*)", text, re.M):
            match instruction:
                case "ENV":
                    self.environment |= (pair.split("=") for pair in shlex.split(rest))
                case "WORKDIR":
                    self.workdir = self.directory / rest.lstrip("/")
                case "COPY":
                    source, target = rest.split()
                    copy(context / source, self.workdir / target)
                case "RUN":
                    unmounted = {"VAR_DIR": self.directory / "unmounted"}
                    environment = self.environment | unmounted
                    subprocess.run(rest, shell=True, cwd=self.workdir, env=environment, check=True)
                case "CMD":
                    self.default_command = json.loads(rest)
                case _:
                    assert instruction in ("FROM", "USER", "EXPOSE")
        return self

    def _context(self):
        """Copy what .dockerignore lets through."""
        context = self.directory / "context"
        for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M):
            copy(ROOT / name, context / name)
        return context


class Pod:
    """Shares no volume with other pods."""

    def __init__(self, image, kind, name, environment):
        self.image, self.spec = image, manifests.pod(kind, name)
        self.directory = image.directory / name
        self.environment = image.environment | environment
        [self.init], [self.container] = self.spec["initContainers"], self.spec["containers"]
        self.command = manifests.command(self.container) or list(image.default_command)

    def run(self, command, container=None):
        with self.start(command, container, stdout=subprocess.PIPE, text=True) as process:
            output, _ = process.communicate(timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, output)

    def passes_init(self):
        return self.run(manifests.command(self.init), self.init).returncode == 0

    def passes(self, probe):
        return self.run(self.container[probe]["exec"]["command"]).returncode == 0

    @contextmanager
    def start(self, command, container=None, **options):
        places = self._mount(container or self.container)

        def moved(text):
            return re.sub("|".join(places), lambda found: places[found[0]], text)

        environment = {name: moved(value) for name, value in self.environment.items()}
        environment["PATH"] = self.environment["PATH"]
        assert environment["VAR_DIR"] in places.values(), "No volume is mounted there."
        with subprocess.Popen(
            [moved(argument) for argument in command],
            cwd=self.image.workdir,
            env=environment,
            start_new_session=True,
            **options,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _mount(self, container):
        volumes, places = {each["name"]: each for each in self.spec["volumes"]}, {}
        for mount in container["volumeMounts"]:
            assert "emptyDir" in volumes[mount["name"]]
            place = self.directory / mount["name"]
            place.mkdir(parents=True, exist_ok=True)
            places[mount["mountPath"]] = str(place)
        return places


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)
