import copy
import pickle

import pytest

import aztoken
from support import SCOPE


@pytest.mark.parametrize(
    ("settings", "mentions"),
    [
        ({"clientid": "x"}, "did you mean client_id"),
        ({"clientid": None}, "did you mean client_id"),
        ({"client_id": ""}, "client_id is empty"),
        ({"client_id": 7}, "client_id is not a string"),
        ({"client_secret": b"s3cr3t"}, "client_secret is not a string"),
        ({"client_secret": object()}, "client_secret is not a string"),
        ({"client_secret": "s3cr3t\udcff"}, "client_secret holds bytes that are not UTF-8"),
        ({"additional_tenants": "*"}, "additional_tenants is not a list"),
        ({"timeout_seconds": float("nan")}, "timeout_seconds is not a number"),
        ({"use_environment": "no"}, "use_environment is not true or false"),
    ],
)
def test_a_wrong_setting_is_named(emulator, settings, mentions):
    with pytest.raises(aztoken.ConfigError, match=mentions) as caught:
        aztoken.Credential(**emulator.settings | settings)
    assert "s3cr3t" not in repr(caught.value)


@pytest.mark.parametrize(
    ("scopes", "options", "mentions"),
    [
        ((), {}, "scope"),
        (("",), {}, "scope"),
        ((None,), {}, "scopes"),
        (([SCOPE],), {}, "scopes"),
        ((SCOPE,), {"tenant": "other"}, "no option 'tenant'"),
        ((SCOPE,), {"tenant_id": ""}, "tenant"),
        ((SCOPE,), {"tenant_id": ["other"]}, "tenant_id"),
        ((SCOPE,), {"claims": {"access_token": {}}}, "claims"),
        ((SCOPE,), {"enable_cae": "no"}, "enable_cae"),
        ((SCOPE,), {"timeout": "5"}, "timeout"),
        ((SCOPE,), {"timeout": -1}, "timeout"),
    ],
)
def test_a_wrong_request_is_refused_though_a_token_is_cached(credential, scopes, options, mentions):
    credential.get_token(SCOPE)
    with pytest.raises(aztoken.ConfigError, match=mentions):
        credential.get_token(*scopes, **options)
    with pytest.raises(aztoken.ConfigError, match=mentions):
        credential.get_token_info(*scopes, options=options)


@pytest.mark.parametrize("value", [float("nan"), object(), {(1, 2): 3}])
def test_an_argument_that_json_lacks_is_refused(credential, value):
    with pytest.raises(aztoken.ConfigError, match="wrong type"):
        credential.run("scope", service=value)


def test_a_closed_credential_refuses_every_use(credential):
    token = credential.get_token(SCOPE)
    credential.close()
    for use in (
        lambda: credential.get_token(SCOPE),
        lambda: credential.get_token_info(SCOPE),
        lambda: credential.invalidate(token),
        lambda: pickle.dumps(credential),
        credential.__enter__,
    ):
        with pytest.raises(aztoken.ConfigError, match="closed"):
            use()


def test_repr_shows_the_identity_and_no_secret(emulator, credential):
    token, info = credential.get_token(SCOPE), credential.get_token_info(SCOPE)
    shown = f"{credential!r} {token!r} {token} {info!r}"
    assert emulator.settings["client_id"] in shown
    assert emulator.settings["client_secret"] not in shown
    assert token.token not in shown
    assert not hasattr(credential, "__dict__")


@pytest.mark.parametrize("name", ["client_secret", "federated_token"])
def test_an_inline_secret_is_not_pickled(emulator, name):
    credential = aztoken.Credential(**emulator.settings | {"client_secret": None, name: "a.b.c"})
    with pytest.raises(aztoken.ConfigError, match=f"inline {name}"):
        pickle.dumps(credential)
    assert copy.deepcopy(credential) is credential


APP = {"tenant_id": "tenant-a", "client_id": "app-a"}
BROKER = "http://localhost:1/metadata/identity/oauth2/token"


@pytest.mark.parametrize(
    ("name", "plain", "with_secret"),
    [
        ("proxy", "http://localhost:1", "me:CANARY@localhost:1"),
        ("msi_endpoint", BROKER, f"{BROKER}/CANARY-0123456789-0123456789-0123"),
        ("msi_endpoint", f"{BROKER}?api-version=1", f"{BROKER}?code=CANARY"),
        ("kubernetes_api", "https://localhost:1", "https://me:CANARY@localhost:1"),
        ("command", ["az", "get-access-token", "graph"], ["mint", "--password", "CANARY"]),
        ("command", ["mint", "--id-token", "--quiet"], ["env", "VAULT_TOKEN=CANARY", "mint"]),
        ("command", ["curl", "https://localhost/a?b=c"], ["curl", "https://me:CANARY@localhost"]),
    ],
)
def test_a_secret_inside_a_setting_is_not_pickled_or_shown(name, plain, with_secret):
    others = {"proxy": {"client_secret_file": "/s"}, "kubernetes_api": {"service_account": "a/b"}}
    settings = APP | others.get(name, {})
    assert pickle.loads(pickle.dumps(aztoken.Credential(**settings, **{name: plain}))).client_id
    credential = aztoken.Credential(**settings, **{name: with_secret})
    with pytest.raises(aztoken.ConfigError, match=f"secret in {name}") as refusal:
        pickle.dumps(credential)
    assert "CANARY" not in f"{credential!r} {credential} {refusal.value!r}"


def test_a_pickle_holds_no_variable_and_never_becomes_another_identity(emulator, monkeypatch):
    for name, value in emulator.settings.items():
        monkeypatch.setenv(f"AZURE_{name.upper()}", value)
    pickled = pickle.dumps(aztoken.Credential.from_env())
    assert emulator.settings["client_secret"].encode() not in pickled
    assert pickle.loads(pickled).get_token(SCOPE).token
    monkeypatch.setenv("AZURE_CLIENT_ID", "00000000-0000-0000-0000-000000000001")
    with pytest.raises(aztoken.ConfigError, match="another client_id"):
        pickle.loads(pickled)


def test_a_pickle_of_version_1_still_loads(emulator):
    state = {"version": 1, "settings": emulator.settings, "directory": "/", "identity": {}}
    credential = aztoken.Credential.__new__(aztoken.Credential)
    credential.__setstate__(state)
    assert credential.client_id == emulator.settings["client_id"]
    with pytest.raises(aztoken.ConfigError, match="newer"):
        credential.__setstate__(state | {"version": 2})
