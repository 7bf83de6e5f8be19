"""Builds the Java program, and talks to it."""

import hashlib
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

SOURCES = Path(__file__).with_name("java")
BUILD = Path(__file__).parents[2] / "build" / "interop"
# Spring Batch's release, and that of the Spring Framework under it.
RELEASES = {5: ("5.2.6", "6.2.19"), 6: ("6.0.6", "7.0.10")}
# The common sources name the packages of 6.
PACKAGES_IN_5 = {"batch.infrastructure.": "batch.", "core.job.parameters.": "core."}
NEEDS = "Spring Batch needs a JDK 17 and Maven: on Debian, default-jdk-headless and maven."


def installed():
    return all(map(shutil.which, ["java", "javac", "mvn"]))


class SpringError(Exception):
    """What Java threw, as its short class name and message."""


class Spring:
    """One JVM. Any other method is a command of Main.java."""

    def __init__(self, version=6):
        self.version = version
        self._home = build(version)

    def __enter__(self):
        self._process = subprocess.Popen(
            ["java", "-cp", f"{self._home}/classes:{self._home}/lib/*", "Main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        return self

    def __exit__(self, *exception):
        self._process.communicate()

    def __getattr__(self, command):
        return lambda **request: self._ask(command=command, **request)

    def connect(self, url, **options):
        parts = conninfo_to_dict(url)
        self._ask(
            command="connect",
            url=f"jdbc:postgresql://{parts['host']}:{parts.get('port', 5432)}/{parts['dbname']}",
            user=parts["user"],
            password=parts.get("password", ""),
            **options,
        )

    def script(self, name="schema-postgresql.sql"):
        """Return one of the SQL scripts that Spring Batch ships."""
        with zipfile.ZipFile(next(self._home.glob("lib/spring-batch-core-*.jar"))) as jar:
            return jar.read(f"org/springframework/batch/core/{name}").decode()

    def _ask(self, **request):
        print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SpringError(f"The JVM exited with {self._process.wait()}.")
        if "error" in (answer := json.loads(line)):
            raise SpringError(answer["error"])
        return answer["result"]


def build(version):
    """Fetch and compile, unless the sources are as they were. Return the directory."""
    release, framework = RELEASES[version]
    home, pom = BUILD / release, SOURCES / "pom.xml"
    if _stale(stamp := home / "lib.stamp", digest := _digest([pom])):
        shutil.rmtree(home, ignore_errors=True)
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={home}/lib"]
        versions = [f"-Dbatch.version={release}", f"-Dframework.version={framework}"]
        subprocess.run(["mvn", "-q", "-B", "-f", pom, *fetch, *versions], check=True)
        stamp.write_text(digest)

    sources = sorted([*SOURCES.glob("common/*.java"), *SOURCES.glob(f"{version}/*.java")])
    if _stale(stamp := home / "classes.stamp", digest := _digest(sources)):
        (home / "src").mkdir(exist_ok=True)
        copies = [home / "src" / source.name for source in sources]
        for source, copy in zip(sources, copies, strict=True):
            text = source.read_text()
            for new, old in PACKAGES_IN_5.items() if version == 5 else ():
                text = text.replace(new, old)
            copy.write_text(text)
        options = ["-cp", f"{home}/lib/*", "-d", home / "classes"]
        subprocess.run(["javac", *options, *copies], check=True)
        stamp.write_text(digest)
    return home


def _digest(paths):
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _stale(stamp, digest):
    return not stamp.exists() or stamp.read_text() != digest
