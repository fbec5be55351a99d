"""What code that was written for azure-identity relies on."""

import asyncio
import pickle

import pytest
from azure.core.exceptions import ClientAuthenticationError

import aztoken
from support import SCOPE, finish


@pytest.mark.parametrize("name", [name for name in aztoken.__all__ if name.endswith("Error")])
def test_each_error_is_azure_cores_too(name):
    error = pickle.loads(pickle.dumps(getattr(aztoken, name)("it failed", "try again")))
    assert isinstance(error, ClientAuthenticationError)
    assert (type(error).__name__, error.message) == (name, "it failed")
    assert str(error) == "it failed (hint: try again)"


def test_a_timeout_is_the_built_in_one(emulator, credential):
    emulator.fail("hang")
    with pytest.raises(TimeoutError) as caught:
        credential.get_token(SCOPE, timeout=0.01)
    assert isinstance(caught.value, aztoken.TimeoutError)


def test_errors_need_no_azure_core(emulator):
    process = emulator.start_python("""
        import pickle, sys
        sys.modules["azure"] = None
        try:
            aztoken.Credential(**SETTINGS | {"client_secret": "wrong"}).get_token(SCOPE)
        except aztoken.Error as error:
            print(pickle.loads(pickle.dumps(error)).aadsts, aztoken.Error.__bases__)
    """)
    assert finish(process) == "7000215 (<class 'Exception'>,)"


def test_a_key_that_azure_core_adds_is_ignored(credential):
    options = {"enable_cae": True, "pop": {"nonce": "1"}, "enable_cache": False}
    info = credential.get_token_info(SCOPE, options=options)
    assert info.token == credential.get_token(SCOPE, enable_cae=True).token
    with pytest.raises(aztoken.ConfigError, match="no option 'pop'"):
        credential.get_token(SCOPE, pop={})


@pytest.mark.parametrize("slip", ["tenant", "tenantId", "TENANT_ID", "claim", "enable_cea"])
def test_a_slip_in_one_of_our_keys_is_refused(credential, slip):
    credential.get_token_info(SCOPE)
    with pytest.raises(aztoken.ConfigError, match=f"no option '{slip}'"):
        credential.get_token_info(SCOPE, options={slip: "other"})


def test_a_provider_gives_the_current_token(emulator, credential):
    provide = aztoken.get_bearer_token_provider(credential, SCOPE)
    awaitable = aztoken.aio.Credential(**emulator.settings)
    provide_later = aztoken.aio.get_bearer_token_provider(awaitable, SCOPE)
    first = provide()
    assert first == asyncio.run(provide_later()) == credential.get_token(SCOPE).token
    credential.invalidate(first)
    assert first != provide() == asyncio.run(provide_later())


def test_a_provider_needs_a_credential_and_a_scope(credential):
    with pytest.raises(aztoken.ConfigError, match="no scope"):
        aztoken.get_bearer_token_provider(credential)
    with pytest.raises(aztoken.ConfigError, match="no get_token"):
        aztoken.get_bearer_token_provider(SCOPE, SCOPE)
    with pytest.raises(aztoken.ConfigError, match="scopes has the wrong type"):
        aztoken.get_bearer_token_provider(credential, [SCOPE])


def test_a_client_id_alone_names_the_setting_for_the_machines_identity(monkeypatch):
    monkeypatch.setenv("AZURE_CLIENT_ID", "00000000-0000-0000-0000-000000000001")
    with pytest.raises(aztoken.ConfigError, match="AZTOKEN_SOURCE=managed_identity"):
        aztoken.Credential.from_env()
    monkeypatch.setenv("AZTOKEN_SOURCE", "managed_identity")
    assert aztoken.Credential.from_env().source == "managed_identity"


def test_a_fork_waits_for_the_first_errors_import(emulator):
    process = emulator.start_python("""
        import os, sys, threading

        importing, forking = threading.Event(), threading.Event()
        os.register_at_fork(before=forking.set)

        class Slow:
            def find_spec(self, name, *_):
                if name == "azure" and not importing.is_set():
                    importing.set()
                    forking.wait()

        sys.meta_path.insert(0, Slow())
        threading.Thread(target=lambda: aztoken.Error).start()
        importing.wait()
        if os.fork() == 0:
            os._exit(not hasattr(sys.modules["aztoken._errors"], "Error"))
        print(os.wait()[1])
    """)
    assert finish(process) == "0"
