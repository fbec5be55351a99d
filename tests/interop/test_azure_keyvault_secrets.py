"""Key Vault's client, which learns the tenant and the scope from a challenge."""

import asyncio
import base64
import json

import pytest
from azure.keyvault.secrets import SecretClient, aio

import aztoken
import aztoken.aio
from support import OTHER_TENANT, REVOKED, assert_answers_revocation


def options(emulator):
    # The emulator's host is not under vault.azure.net.
    return {"connection_verify": emulator.ca_file, "verify_challenge_resource": False}


def read_sync(emulator, settings):
    credential = aztoken.Credential(**settings)
    with SecretClient(emulator.https_url, credential, **options(emulator)) as client:
        return client.get_secret("password").value


def read_async(emulator, settings):
    async def read():
        credential = aztoken.aio.Credential(**settings)
        async with aio.SecretClient(emulator.https_url, credential, **options(emulator)) as client:
            return (await client.get_secret("password")).value

    return asyncio.run(read())


pytestmark = pytest.mark.parametrize("read", [read_sync, read_async])


def test_a_secret_is_read_after_the_challenge(emulator, read):
    assert read(emulator, emulator.settings()) == "value of password"
    assert ["authorization" in it for it in emulator.headers_sent_to("/secrets")] == [False, True]
    assert [it["scope"] for it in emulator.token_forms()] == ["https://vault.azure.net/.default"]


def test_a_vault_of_another_tenant_needs_additional_tenants(emulator, read):
    with pytest.raises(aztoken.Error, match="additional_tenants") as raised:
        read(emulator, emulator.settings(tenant_id=OTHER_TENANT))
    assert raised.value.kind == "config"
    assert emulator.token_forms() == []

    allowed = emulator.settings(tenant_id=OTHER_TENANT, additional_tenants=[emulator.tenant_id])
    assert read(emulator, allowed) == "value of password"


def test_a_later_claims_challenge_is_answered(emulator, read):
    read(emulator, emulator.settings())
    claims = base64.b64encode(json.dumps(REVOKED).encode()).decode()
    challenge = (
        f'Bearer realm="", authorization_uri="{emulator.https_url}/common/oauth2/authorize", '
        f'error="insufficient_claims", claims="{claims}"'
    )
    fault = {"kind": "status", "status": 401, "headers": {"WWW-Authenticate": challenge}}
    emulator.run("add_fault", fault=fault, times=1, matching="/secrets")
    assert read(emulator, emulator.settings()) == "value of password"
    assert_answers_revocation(emulator.token_forms()[1])
