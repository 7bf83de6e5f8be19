"""The image's and the manifests' commands and probes work together."""

import os
import secrets
import time

import psycopg
import pytest

from tests.deploy import manifests
from tests.deploy.image import Image, Pod
from tests.support.postgres import Postgres, free_port
from tests.support.processes import wait_until
from tests.support.visitor import Visitor

HOST, PASSWORD = "atlas.example.com", secrets.token_hex()
FROM_THE_PROXY = {"Host": HOST, "X-Forwarded-Proto": "https", "Origin": f"https://{HOST}"}
ADD_USER = f"""
from django.core.management import call_command
User.objects.create_superuser("admin", password="{PASSWORD}")
call_command("drf_create_token", "admin")
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image")).build()


@pytest.fixture
def database():
    with Postgres() as server:
        yield server


def environment(database_url):
    [settings] = manifests.find("Kustomization")["configMapGenerator"]
    secret = {"SECRET_KEY": secrets.token_urlsafe(50), "DATABASE_URL": database_url}
    return dict(line.split("=") for line in settings["literals"]) | secret


def demand(database):
    with psycopg.connect(database.url) as connection:
        return connection.execute(manifests.trigger()["query"]).fetchone()[0]


def test_a_deploy_from_an_empty_database_to_an_import(image, database):
    given = environment(database.url)
    migration = Pod(image, "Job", "migration", given)
    site, worker = (Pod(image, "Deployment", name, given) for name in ("site", "workers"))

    assert not site.passes_init()
    assert migration.passes_init()
    assert migration.run(migration.command).returncode == 0
    assert worker.passes_init()
    added = site.run(["python", "manage.py", "shell", "-c", ADD_USER])

    port, [served] = free_port(), site.container["ports"]
    declared = f"--bind=0.0.0.0:{served['containerPort']}"
    site.command[site.command.index(declared)] = f"--bind=127.0.0.1:{port}"
    probe, visitor = site.container["readinessProbe"]["httpGet"], Visitor(port)
    # Without a header of the probe's own, the kubelet names the pod by its address.
    headers = {"Host": "10.0.0.1"} | {each["name"]: each["value"] for each in probe["httpHeaders"]}

    with site.start(site.command) as server:
        wait_until(lambda: visitor.answers(probe["path"], headers=headers))
        visitor.headers.update(FROM_THE_PROXY)
        assert "Batch jobs" in visitor.log_in("admin", PASSWORD)
        assert visitor.get("/static/batchmeta/admin.css").text

        visitor.use_token(added.stdout)
        job_id = visitor.upload()
        assert demand(database) == 1
        assert not worker.passes("startupProbe")
        with worker.start(worker.command) as process:
            wait_until(lambda: worker.passes("startupProbe"), pause=0.2)
            assert visitor.rows_written_by(job_id) == 2
            assert demand(database) == 0
            assert not list(site.directory.rglob("countries.csv"))

            database.stop()
            alive, stopped_at = worker.directory / "tmp" / "alive", time.time()
            wait_until(lambda: alive.stat().st_mtime > stopped_at)
            assert worker.passes("livenessProbe")
            with Visitor(port) as kubelet:
                assert kubelet.answers(probe["path"], headers=headers)
            database.start()

            visitor.close()  # Or gunicorn would wait for its idle connection.
            for each in (process, server):
                each.terminate()
            assert (process.wait(35), server.wait(30)) == (0, 0)

    os.utime(alive, (0, time.time() - 61))
    assert not worker.passes("livenessProbe")


def test_a_missing_secret_is_named(image, capfd):
    site = Pod(image, "Deployment", "site", environment(database_url=""))
    assert not site.passes_init()
    assert "Set the environment variable DATABASE_URL." in capfd.readouterr().err


def test_the_numbers_agree(image):
    site, worker = (Pod(image, "Deployment", name, {}) for name in ("site", "workers"))
    grace = manifests.option(worker.command, "grace")
    assert worker.spec["terminationGracePeriodSeconds"] >= grace + 10
    assert manifests.option(worker.command, "threads") == int(
        manifests.trigger()["targetQueryValue"]
    )
    leaving = site.container["lifecycle"]["preStop"]["sleep"]["seconds"]
    leaving += manifests.option(site.command, "graceful-timeout")
    assert site.spec["terminationGracePeriodSeconds"] > leaving
