"""examples/kubernetes against a real kube-apiserver, with the sidecar run as its pod would."""

import base64
import json
import os
import secrets
import string
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager

import pytest

import cluster as kubernetes
from harness.suite import ROOT
from support import ARM, OTHER_TENANT, output_of

EXAMPLE = ROOT / "examples/kubernetes"
SYSTEM = "crossplane-system"
CLIENTS = {
    "team-a": "c11e4700-0000-4000-8000-0000000000a1",
    "team-b": "c11e4700-0000-4000-8000-0000000000b1",
}
VARIABLES = {
    "IMAGE": "aztoken",
    "TENANT_ID": OTHER_TENANT,
    "SUBSCRIPTION_ID": "50b5c700-0000-4000-8000-000000000001",
    "TEAM_A_CLIENT_ID": CLIENTS["team-a"],
    "TEAM_B_CLIENT_ID": CLIENTS["team-b"],
    "TEAM_A_SECRET": secrets.token_hex(32),
    "TEAM_B_SECRET": secrets.token_hex(32),
}
CROSSPLANE_KINDS = {
    "DeploymentRuntimeConfig": "pkg.crossplane.io",
    "ProviderConfig": "azure.upbound.io",
}


def define_without_schema(cluster, kind, group):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Cluster",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
    }
    definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    cluster.create(definitions, f"{plural}.{group}", spec=spec)
    kubernetes.wait_until(lambda: cluster.kubectl("get", plural).returncode == 0)


def apply(cluster, text):
    path = cluster.folder / "manifest"
    path.write_text(text)
    applied = cluster.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", str(path))
    assert applied.returncode == 0, applied.stderr


def get(cluster, kind, name):
    return json.loads(output_of(cluster.kubectl("get", kind, name, "-n", SYSTEM, "-o", "json")))


def token_of(cluster, account):
    path = f"/api/v1/namespaces/{SYSTEM}/serviceaccounts/{account}/token"
    return cluster.call(path, {"spec": {}})["status"]["token"]


def rights(cluster, token, namespace):
    listed = cluster.kubectl("auth", "can-i", "--list", "-n", namespace, user={"token": token})
    return {" ".join(line.split()) for line in output_of(listed).splitlines()}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes.running(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.create("/api/v1/namespaces", SYSTEM)
        for kind, group in CROSSPLANE_KINDS.items():
            define_without_schema(cluster, kind, group)
        texts = [path.read_text() for path in sorted(EXAMPLE.glob("*.yaml"))]
        apply(cluster, string.Template("".join(texts)).substitute(VARIABLES))
        yield cluster


@pytest.fixture(scope="module")
def runtime(cluster):
    return get(cluster, "deploymentruntimeconfig", "aztoken")["spec"]


@pytest.fixture(scope="module")
def provider_token(cluster, runtime):
    """A token of the account that Crossplane would create for the provider."""
    name = runtime["serviceAccountTemplate"]["metadata"]["name"]
    cluster.create(f"/api/v1/namespaces/{SYSTEM}/serviceaccounts", name)
    return token_of(cluster, name)


@contextmanager
def sidecar(cluster, pod, folder, flags):
    """Run the container's command, with its volumes as files under the folder."""
    [container] = pod["initContainers"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        volume = volumes[mount["name"]]
        if source := volume.get("secret"):
            data = get(cluster, "secret", source["secretName"])["data"]
            files = {name: base64.b64decode(text).decode() for name, text in data.items()}
        else:
            source = volume["configMap"]
            files = get(cluster, "configmap", source["name"])["data"]
        for name, text in files.items():
            path = folder / mount["mountPath"].lstrip("/") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(source.get("defaultMode", 0o644))

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    mounted = contents()
    arguments = [
        argument.replace("=/", f"={folder}/").replace("=0.0.0.0:", "=127.0.0.1:")
        for argument in container["args"]
    ]
    probe = "http://127.0.0.1:{port}{path}".format(**container["startupProbe"]["httpGet"])
    environment = {
        **os.environ,
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(cluster.port),
    }
    command = [ROOT / "target/debug/aztoken", *arguments, *flags]
    with subprocess.Popen(command, env=environment) as process:
        try:
            kubernetes.wait_until(lambda: process.poll() is not None or answers(probe))
            assert process.poll() is None
            yield
        finally:
            process.terminate()
    assert process.returncode == 0
    assert contents() == mounted, "the volumes are read-only in a pod"


def answers(url):
    try:
        urllib.request.urlopen(url, timeout=60).close()
    except OSError:
        return False
    return True


def ask_as_the_provider(spec):
    query = {"api-version": "2018-02-01", "resource": ARM, "client_id": spec["clientID"]}
    url = f"{spec['msiEndpoint']}?{urllib.parse.urlencode(query)}"
    request = urllib.request.Request(url, headers={"Metadata": "true"})
    with urllib.request.urlopen(request, timeout=60) as reply:
        return json.load(reply)["access_token"]


def test_the_pod_template_makes_a_valid_deployment(cluster, runtime):
    spec = json.loads(json.dumps(runtime["deploymentTemplate"]["spec"]))
    # What Crossplane fills in.
    labels = {"app": "provider"}
    spec["selector"] = {"matchLabels": labels}
    spec["template"]["metadata"] = {"labels": labels}
    spec["template"]["spec"]["containers"][0]["image"] = "provider"
    metadata = {"name": "provider", "namespace": SYSTEM}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    apply(cluster, json.dumps(deployment))


def test_each_provider_config_gets_its_own_identity(
    cluster, runtime, provider_token, emulator, tmp_path
):
    emulator.run("add_tenant", tenant_id=OTHER_TENANT)
    emulator.run("trust_issuer", issuer=kubernetes.ISSUER, jwks=cluster.call("/openid/v1/jwks"))
    for team, client_id in CLIENTS.items():
        emulator.run("add_app", tenant_id=OTHER_TENANT, client_id=client_id)
        trusted = {
            "issuer": kubernetes.ISSUER,
            "subject": f"system:serviceaccount:{team}:azure",
            "audience": "api://AzureADTokenExchange",
        }
        emulator.run("add_federated_credential", client_id=client_id, credential=trusted)
    (tmp_path / "token").write_text(provider_token)
    outside_a_pod = [
        f"--kubernetes-token-file={tmp_path}/token",
        f"--kubernetes-ca-file={cluster.ca_file}",
        f"--authority-host={emulator.https_url}",
        f"--ca-file={emulator.ca_file}",
    ]
    pod = runtime["deploymentTemplate"]["spec"]["template"]["spec"]
    with sidecar(cluster, pod, tmp_path, outside_a_pod):
        for team, client_id in CLIENTS.items():
            token = ask_as_the_provider(get(cluster, "providerconfig", team)["spec"])
            assert emulator.claims(token)["appid"] == client_id


def test_the_provider_gains_one_right_for_each_tenant_and_no_other(cluster, provider_token):
    cluster.create(f"/api/v1/namespaces/{SYSTEM}/serviceaccounts", "unbound")
    unbound = token_of(cluster, "unbound")
    for namespace in (*CLIENTS, SYSTEM, "default"):
        gained = rights(cluster, provider_token, namespace) - rights(cluster, unbound, namespace)
        expected = {"serviceaccounts/token [] [azure] [create]"} if namespace in CLIENTS else set()
        assert gained == expected, namespace


def test_another_account_of_a_tenant_is_out_of_reach(cluster, provider_token):
    cluster.create("/api/v1/namespaces/team-a/serviceaccounts", "other")
    user = {"token": provider_token}
    refused = cluster.kubectl("create", "token", "other", "-n", "team-a", user=user)
    assert 'cannot create resource "serviceaccounts/token"' in refused.stderr
