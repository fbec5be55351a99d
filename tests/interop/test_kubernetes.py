"""One controller with an identity for each tenant, against a real kube-apiserver."""

import os

import pytest

import aztoken
import cluster as kubernetes
from support import ARM_SCOPE

AUDIENCE = "api://AzureADTokenExchange"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
CONTROLLER = "system:serviceaccount:default:controller"
CLIENTS = {
    "team-a": "c11e4700-0000-4000-8000-0000000000a1",
    "team-b": "c11e4700-0000-4000-8000-0000000000b1",
    "ungranted": "c11e4700-0000-4000-8000-0000000000c1",
}


def subject(team):
    return f"system:serviceaccount:{team}:azure"


def grant(cluster, team):
    """Give the controller what our error asks for, and no more."""
    action = {"verb": "create", "resource": "serviceaccounts", "subresource": "token"}
    rule = {"apiGroups": [""], "resources": ["serviceaccounts/token"], "verbs": ["create"]}
    cluster.create(f"{RBAC}/namespaces/{team}/roles", "tokens", rules=[rule])
    cluster.create(
        f"{RBAC}/namespaces/{team}/rolebindings",
        "tokens",
        roleRef={"kind": "Role", "name": "tokens"},
        subjects=[{"kind": "User", "name": CONTROLLER}],
    )
    # The authorizer learns of a binding a moment after it is stored.
    review = {"spec": {"user": CONTROLLER, "resourceAttributes": {"namespace": team, **action}}}
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    kubernetes.wait_until(lambda: cluster.call(reviews, review)["status"]["allowed"])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes.running(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.create("/api/v1/namespaces/default/serviceaccounts", "controller")
        for team in CLIENTS:
            cluster.create("/api/v1/namespaces", team)
            cluster.create(f"/api/v1/namespaces/{team}/serviceaccounts", "azure")
        grant(cluster, "team-a")
        grant(cluster, "team-b")
        yield cluster


@pytest.fixture
def token_of(cluster, emulator, tmp_path):
    """Get a token as the controller's pod, on a node whose managed identity would answer."""
    own = cluster.call("/api/v1/namespaces/default/serviceaccounts/controller/token", {"spec": {}})
    (tmp_path / "token").write_text(own["status"]["token"])
    os.environ.update(
        KUBERNETES_SERVICE_HOST="127.0.0.1",
        KUBERNETES_SERVICE_PORT=str(cluster.port),
        IDENTITY_ENDPOINT=emulator.app_service_url,
        IDENTITY_HEADER=emulator.identity_header,
    )
    issuer = cluster.call("/.well-known/openid-configuration")["issuer"]
    emulator.run("trust_issuer", issuer=issuer, jwks=cluster.call("/openid/v1/jwks"))
    for team, client_id in CLIENTS.items():
        emulator.run("add_app", tenant_id=emulator.tenant_id, client_id=client_id)
        trusted = {"issuer": issuer, "subject": subject(team), "audience": AUDIENCE}
        emulator.run("add_federated_credential", client_id=client_id, credential=trusted)

    def token_of(account, client):
        credential = aztoken.Credential(
            service_account=account,
            client_id=CLIENTS[client],
            tenant_id=emulator.tenant_id,
            authority_host=emulator.https_url,
            ca_file=emulator.ca_file,
            kubernetes_token_file=str(tmp_path / "token"),
            kubernetes_ca_file=str(cluster.ca_file),
        )
        return credential.get_token(ARM_SCOPE).token

    yield token_of
    paths = {request["path"] for request in emulator.run("requests")}
    assert paths <= {f"/{emulator.tenant_id}/oauth2/v2.0/token"}, "only Entra may be asked"


def test_two_service_accounts_are_two_identities(emulator, token_of):
    for _ in range(2):
        a, b = (emulator.claims(token_of(f"{team}/azure", team)) for team in ("team-a", "team-b"))
        assert (a["appid"], b["appid"]) == (CLIENTS["team-a"], CLIENTS["team-b"])
        assert a["oid"] != b["oid"]
    assert len(emulator.token_forms()) == 2


def test_a_swapped_pair_is_refused_after_the_right_pairs_are_cached(token_of):
    for team in ("team-a", "team-b"):
        token_of(f"{team}/azure", team)
    with pytest.raises(aztoken.Error, match="AADSTS700213") as raised:
        token_of("team-a/azure", "team-b")
    assert raised.value.kind == "rejected"
    for part in (kubernetes.ISSUER, subject("team-a"), AUDIENCE):
        assert part in raised.value.hint


def test_missing_rbac_names_the_verb_and_the_resource(emulator, token_of):
    with pytest.raises(aztoken.Error, match="ungranted") as raised:
        token_of("ungranted/azure", "ungranted")
    assert (raised.value.kind, raised.value.status) == ("rejected", 403)
    assert "verb create on the resource serviceaccounts/token" in raised.value.hint
    assert emulator.token_forms() == []


def test_a_missing_service_account_is_named(token_of):
    with pytest.raises(aztoken.Error, match=r"no such service account.*absent"):
        token_of("team-a/absent", "team-a")


def test_only_the_published_keys_are_trusted(cluster, emulator, token_of):
    jwks = cluster.call("/openid/v1/jwks")
    jwks["keys"][0]["e"] = "Aw"
    emulator.run("trust_issuer", issuer=kubernetes.ISSUER, jwks=jwks)
    with pytest.raises(aztoken.Error, match="AADSTS700027"):
        token_of("team-a/azure", "team-a")
