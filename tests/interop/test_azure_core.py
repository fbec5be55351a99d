"""azure-core's bearer policies, with aztoken's credentials."""

import asyncio

import pytest
from azure.core import AsyncPipelineClient, PipelineClient
from azure.core.pipeline.policies import (
    AsyncBearerTokenCredentialPolicy,
    BearerTokenCredentialPolicy,
)
from azure.core.rest import HttpRequest

import aztoken
import aztoken.aio
from support import ARM_SCOPE, assert_answers_revocation


def call_sync(emulator, settings):
    with aztoken.Credential(**settings) as credential:
        policy = BearerTokenCredentialPolicy(credential, ARM_SCOPE, enable_cae=True)
        with PipelineClient("", policies=[policy], connection_verify=emulator.ca_file) as client:
            return client.send_request(HttpRequest("GET", emulator.api_url()))


def call_async(emulator, settings):
    async def call():
        async with aztoken.aio.Credential(**settings) as credential:
            policy = AsyncBearerTokenCredentialPolicy(credential, ARM_SCOPE, enable_cae=True)
            client = AsyncPipelineClient("", policies=[policy], connection_verify=emulator.ca_file)
            async with client:
                return await client.send_request(HttpRequest("GET", emulator.api_url()))

    return asyncio.run(call())


pytestmark = pytest.mark.parametrize("call", [call_sync, call_async])


def test_clients_built_again_share_one_token(emulator, call):
    for _ in range(3):
        assert call(emulator, emulator.settings()).json()["appid"] == emulator.client_id
    assert len(emulator.token_forms()) == 1


def test_a_claims_challenge_is_answered_with_a_new_token(emulator, call):
    emulator.revoke_next_token()
    assert call(emulator, emulator.settings()).status_code == 200
    refused, accepted = emulator.headers_sent_to("/resource")
    assert refused["authorization"] != accepted["authorization"]
    assert_answers_revocation(emulator.token_forms()[1])


def test_a_wrong_secret_is_our_error_and_the_api_is_not_called(emulator, call):
    with pytest.raises(aztoken.Error, match="AADSTS7000215") as raised:
        call(emulator, emulator.settings(client_secret="wrong"))
    assert raised.value.kind == "rejected"
    assert emulator.headers_sent_to("/resource") == []
