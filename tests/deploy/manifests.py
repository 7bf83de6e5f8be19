"""Reads the example's manifests."""

import yaml

from tests.support.processes import ROOT

DIRECTORY = ROOT / "deploy" / "kubernetes"


def find(kind, name=None):
    documents = (
        each for path in DIRECTORY.iterdir() for each in yaml.safe_load_all(path.read_text())
    )
    [found] = (
        each
        for each in documents
        if each["kind"] == kind and (name is None or each["metadata"]["name"] == name)
    )
    return found


def pod(kind, name):
    return find(kind, name)["spec"]["template"]["spec"]


def trigger():
    [found] = find("ScaledObject")["spec"]["triggers"]
    return found["metadata"]


def command(container):
    return [*container.get("command", ()), *container.get("args", ())]


def option(arguments, name):
    """Return the number in `--name=number`."""
    [value] = (each.partition("=")[2] for each in arguments if each.startswith(f"--{name}="))
    return int(value)
