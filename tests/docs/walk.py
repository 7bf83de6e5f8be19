"""Follow the README, as a new user would, in an empty directory and a new virtual environment.

`python -m tests.docs.walk wheel` installs the built wheel and goes on through the tutorial.
`python -m tests.docs.walk git` installs the last commit by its URL.
"""

import base64
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parents[2]
PASSWORD = "only for this walk"
# A site of the user's own has none of these.
OURS = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")


def until(condition, timeout=180):
    give_up = time.monotonic() + timeout
    while True:
        with suppress(OSError):
            if value := condition():
                return value
        assert time.monotonic() < give_up, "The walk is stuck."
        time.sleep(0.1)


class Terminal:
    """One shell, which keeps its background jobs from block to block."""

    def __init__(self, scratch):
        self.scratch, self.site, self.count = scratch, scratch / "site", 0
        self.site.mkdir()
        venv.create(scratch / "venv", with_pip=True)
        environment = {name: value for name, value in os.environ.items() if name not in OURS}
        environment["PATH"] = f"{scratch}/venv/bin:{environment['PATH']}"
        environment |= {"DJANGO_SUPERUSER_PASSWORD": PASSWORD, "no_proxy": "127.0.0.1"}
        self.shell = subprocess.Popen(
            ["bash", "-e"],
            stdin=subprocess.PIPE,
            cwd=self.site,
            env=environment,
            text=True,
            start_new_session=True,
        )

    def type(self, block):
        """Run a block, and look in its output for each line that starts with #."""
        self.count += 1
        script, log, done = (self.scratch / f"{self.count}.{end}" for end in ("sh", "log", "done"))
        script.write_text(block)
        print(f"source {script} </dev/null >{log} 2>&1; touch {done}", file=self.shell.stdin)
        self.shell.stdin.flush()
        try:
            until(lambda: done.exists() or self.shell.poll() is not None)
        finally:
            print(re.sub(r"^(?=[^#])", "$ ", block, flags=re.M), log.read_text(), sep="")
        assert done.exists(), "A command failed."
        for line in re.findall(r"^# (.*)", block, re.M):
            assert line in log.read_text(), f"The output lacks {line!r}."
        return log.read_text()

    def follow(self, page, answers=()):
        """Return the last output. `answers` replaces what a reader would fill in."""
        text, unsaved = (ROOT / page).read_text(), []
        for printed, typed in answers:
            assert printed in text, printed
            text = text.replace(printed, typed)
        for language, block in re.findall(r"```(bash|python)\n(.*?)```", text, re.S):
            if language == "python":
                unsaved.append(block)
                continue
            while unsaved and (self.site / "manage.py").exists():
                name, _, code = unsaved.pop(0).removeprefix("# ").partition("\n")
                with (self.site / name).open("a") as file:
                    file.write(f"\n\n{code}")
            output = self.type(block)
        return output

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.wait()


def visit(site, job_id):
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )

    def get(path, data=None, **headers):
        with browser.open(urllib.request.Request(site + path, data, headers)) as response:
            return response.read().decode()

    basic = f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}"

    def finished():
        job = json.loads(get(f"/api/v1/jobs/{job_id}/", Authorization=basic))
        return job["finished"] and job

    assert until(finished)["state"] == "COMPLETED"
    token = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', get("/admin/login/"))[1]
    form = {"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": token}
    assert "Batch jobs" in get("/admin/login/?next=/admin/", urlencode(form).encode())
    assert "Load a spreadsheet of products" in get("/admin/batchmeta/catalogue/")
    assert "free" in get("/admin/batchmeta/jobexecution/1/change/")
    assert get("/static/batchmeta/admin.css")


def package(source, scratch):
    if source == "git":
        return f"git+file://{ROOT}"
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", scratch, ROOT]
    subprocess.run(build, check=True)
    return next(scratch.glob("*.whl"))


def main(source):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="batchmeta-walk-") as directory:
        terminal = Terminal(Path(directory))
        answers = [
            ("path/to/batchmeta", f"--quiet {package(source, terminal.scratch)}"),
            ("--username admin", "--username admin --email admin@example.com --noinput"),
            ("curl -u admin", f"curl -sS --retry 9 --retry-connrefused -u 'admin:{PASSWORD}'"),
            ("8000", str(port)),
        ]
        try:
            job = json.JSONDecoder().raw_decode(
                "{" + terminal.follow("README.md", answers).partition("{")[2]
            )[0]
            visit(f"http://127.0.0.1:{port}", job["job_id"])
            if source == "wheel":
                terminal.type("kill %1; wait %1\n")
                terminal.follow("docs/tutorial.md")
        finally:
            terminal.close()
    print(f"The walk from the {source} install passed.")


if __name__ == "__main__":
    main(sys.argv[1])
