"""A real API server takes the manifests, with strict validation."""

import json
import shutil

import pytest
import yaml
from cloudcoil.models.keda import v1alpha1 as keda

from tests.deploy import manifests
from tests.deploy.cluster import Cluster

KEDA_KINDS = ["ScaledObject", "TriggerAuthentication"]


def definition(kind):
    """Let the server store one of KEDA's kinds. Its fields have a check of their own."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.keda.sh"},
        "spec": {
            "group": "keda.sh",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")).running() as cluster:
        kubectl = cluster.kubectl
        kubectl("create", "-f-", given=map(definition, KEDA_KINDS))
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        kubectl("create", "namespace", "atlas")
        kubectl("label", "namespace", "atlas", "pod-security.kubernetes.io/warn=restricted")
        kubectl("apply", "--validate=strict", "-k", manifests.DIRECTORY)
        yield kubectl


def stored(kubectl, kinds):
    items = json.loads(kubectl("-n", "atlas", "get", kinds, "-o", "json").stdout)["items"]
    return {each["metadata"]["name"]: each for each in items}


def test_a_second_deploy_changes_every_image_and_keeps_the_number_of_workers(kubectl, tmp_path):
    shutil.copytree(manifests.DIRECTORY, tmp_path, dirs_exist_ok=True)
    kustomization = manifests.find("Kustomization")
    kustomization["images"][0] |= {"newName": "atlas", "newTag": "next"}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    kubectl("-n", "atlas", "scale", "deployment", "workers", "--replicas=3")

    kubectl("-n", "atlas", "delete", "job", "migration", "--ignore-not-found")
    kubectl("apply", "--validate=strict", "-k", tmp_path)

    found = stored(kubectl, "deployments,jobs")
    pods = [each["spec"]["template"]["spec"] for each in found.values()]
    containers = [each for pod in pods for each in pod["initContainers"] + pod["containers"]]
    assert [each["image"] for each in containers] == ["atlas:next"] * 6
    assert found["workers"]["spec"]["replicas"] == 3


def test_what_the_manifests_name_exists(kubectl):
    found = stored(kubectl, "deployments,jobs")
    known = stored(kubectl, "configmaps")
    [source] = manifests.find("TriggerAuthentication")["spec"]["secretTargetRef"]
    for each in found.values():
        pod = each["spec"]["template"]["spec"]
        for container in pod["initContainers"] + pod["containers"]:
            settings, secret = container["envFrom"]
            assert settings["configMapRef"]["name"] in known
            assert secret["secretRef"]["name"] == source["name"]

    scaler = manifests.find("ScaledObject")["spec"]
    assert found[scaler["scaleTargetRef"]["name"]]["kind"] == "Deployment"
    assert scaler["triggers"][0]["authenticationRef"]["name"] in stored(kubectl, KEDA_KINDS[1])
    labels = found["site"]["spec"]["template"]["metadata"]["labels"]
    assert manifests.find("Service")["spec"]["selector"] == labels


def test_the_autoscaler_that_keda_would_make_is_valid(kubectl):
    scaler = manifests.find("ScaledObject")["spec"]
    autoscaler = {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "workers", "namespace": "atlas"},
        "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "workers"},
            "maxReplicas": scaler["maxReplicaCount"],
            **scaler["advanced"]["horizontalPodAutoscalerConfig"],
        },
    }
    made = kubectl("create", "--validate=strict", "-f-", "-o", "json", given=[autoscaler])
    assert json.loads(made.stdout)["spec"]["behavior"]["scaleDown"]["selectPolicy"] == "Disabled"


@pytest.mark.parametrize("kind", KEDA_KINDS)
def test_keda_knows_every_field(kind):
    getattr(keda, kind).model_validate(manifests.find(kind), strict=True, extra="forbid")
