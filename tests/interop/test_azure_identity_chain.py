"""aztoken's credentials as links of azure-identity's ChainedTokenCredential."""

import asyncio
import os
import pickle

import pytest
from azure.core.exceptions import ClientAuthenticationError
from azure.identity import ChainedTokenCredential, CredentialUnavailableError
from azure.identity.aio import ChainedTokenCredential as AsyncChainedTokenCredential

import aztoken
from support import ARM_SCOPE


def ask_sync(*links):
    chain = ChainedTokenCredential(*(aztoken.Credential(**link) for link in links))
    return chain.get_token_info(ARM_SCOPE).token


def ask_async(*links):
    chain = AsyncChainedTokenCredential(*(aztoken.aio.Credential(**link) for link in links))
    return asyncio.run(aztoken.get_bearer_token_provider(chain, ARM_SCOPE)())


@pytest.fixture
def tools(emulator, tmp_path):
    """The only directory in PATH."""
    os.environ.update(PATH=str(tmp_path), AZURE_CONFIG_DIR=str(tmp_path), HOME=str(tmp_path))
    return tmp_path


def install(tool, complaint):
    tool.write_text(f"#!/bin/sh\necho '{complaint}' >&2\nexit 1\n")
    tool.chmod(0o700)


@pytest.mark.parametrize("ask", [ask_sync, ask_async])
@pytest.mark.parametrize("is_installed", [False, True])
def test_an_absent_source_lets_the_chain_move_on(emulator, tools, ask, is_installed):
    if is_installed:
        install(tools / "az", "ERROR: Please run az login to set up an account.")
        install(tools / "azd", "ERROR: not logged in, run azd auth login")
    nobody_to_prompt = emulator.settings(source="device_code", client_secret=None)
    absent = [{"source": "azure_cli"}, {"source": "azure_developer_cli"}, nobody_to_prompt]
    assert emulator.claims(ask(*absent, emulator.settings()))["appid"] == emulator.client_id


@pytest.mark.parametrize("ask", [ask_sync, ask_async])
def test_a_refusal_or_a_failure_stops_the_chain(emulator, tools, ask):
    with pytest.raises(ClientAuthenticationError, match="AADSTS7000215"):
        ask(emulator.settings(client_secret="wrong"), emulator.settings())
    install(tools / "az", "ERROR: AADSTS50076: use multi-factor authentication. Run az login.")
    with pytest.raises(ClientAuthenticationError, match="AADSTS50076"):
        ask({"source": "azure_cli"}, emulator.settings())
    assert [form["client_secret"] for form in emulator.token_forms()] == ["wrong"]


def test_an_absence_keeps_its_own_class(tools):
    with pytest.raises(CredentialUnavailableError) as caught:
        aztoken.Credential(source="azure_cli").get_token(ARM_SCOPE)
    assert isinstance(caught.value, aztoken.ConfigError)
    assert type(pickle.loads(pickle.dumps(caught.value))) is aztoken.ConfigError
