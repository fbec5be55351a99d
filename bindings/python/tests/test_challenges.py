"""Answers to a 401, and the auxiliary header."""

import asyncio
import io
import json
from urllib.parse import parse_qs

import httpx
import pytest
import requests

import aztoken
import aztoken.httpx
import aztoken.requests
from support import SCOPE, claims_of

PATH = "/resource?audience=api://python"
NOT_BEFORE = {"nbf": {"essential": True, "value": "1800000000"}}
CAE = {"xms_cc": {"values": ["cp1"]}}
TENANTS = [f"7e4a4700-0000-4000-8000-0000000000f{digit}" for digit in "12"]


def auth(module, kind, emulator):
    return module.Auth(kind(**emulator.settings), SCOPE, hosts=[emulator.url], enable_cae=True)


def with_requests(emulator, body=None):
    signer = auth(aztoken.requests, aztoken.Credential, emulator)
    return requests.post(emulator.url + PATH, data=body, auth=signer).status_code


def with_httpx(emulator, body=None):
    signer = auth(aztoken.httpx, aztoken.Credential, emulator)
    return httpx.post(emulator.url + PATH, content=body, auth=signer).status_code


def with_async_httpx(emulator):
    async def post():
        signer = auth(aztoken.httpx, aztoken.aio.Credential, emulator)
        async with httpx.AsyncClient(auth=signer) as client:
            return (await client.post(emulator.url + PATH)).status_code

    return asyncio.run(post())


def revoke(emulator, times=1):
    claims = json.dumps({"access_token": NOT_BEFORE})
    emulator.fail("challenge", times=times, matching="/resource", claims=claims)


def claims_sent(emulator):
    forms = [parse_qs(c["body"]) for c in emulator.run("requests") if c["path"].endswith("/token")]
    return [json.loads(form["claims"][0])["access_token"] for form in forms]


@pytest.mark.parametrize("post", [with_requests, with_httpx, with_async_httpx])
@pytest.mark.parametrize(("refusals", "status"), [(1, 200), (2, 401)])
def test_a_claims_challenge_is_answered_once(emulator, post, refusals, status):
    revoke(emulator, refusals)
    assert post(emulator) == status
    assert emulator.request_count() == 4
    assert post(emulator) == 200
    assert claims_sent(emulator) == [CAE, CAE | NOT_BEFORE]


@pytest.mark.parametrize("post", [with_requests, with_httpx])
def test_a_revoked_token_is_replaced_even_if_the_body_is_spent(emulator, post):
    class Spent(io.BytesIO):
        def seek(self, *position):
            if emulator.request_count() > 1:
                raise OSError("it has been sent")
            return super().seek(*position)

    revoke(emulator)
    assert post(emulator, Spent(b"body")) == 401
    assert claims_sent(emulator) == [CAE, CAE | NOT_BEFORE]


def test_a_vault_names_its_scope_only_from_its_own_domain(emulator, credential):
    url = emulator.url + "/secrets/a?api-version=7.5"
    header = requests.get(url).headers["WWW-Authenticate"]
    scopes, options = credential.answer_challenge(header, host="mine.vault.azure.net")
    token = credential.get_token(*scopes, **options).token
    assert requests.get(url, headers={"Authorization": f"Bearer {token}"}).ok
    with pytest.raises(aztoken.ProtocolError, match="host"):
        credential.answer_challenge(header, host="127.0.0.1")


def test_the_auxiliary_header_has_the_additional_tenants(emulator, credential):
    assert credential.auxiliary_header(SCOPE) is None
    for tenant in TENANTS:
        emulator.run("add_app", tenant_id=tenant, client_id=emulator.settings["client_id"])
    settings = emulator.settings | {"additional_tenants": TENANTS}
    header = aztoken.Credential(**settings).auxiliary_header(SCOPE, timeout=60)
    bearers = header.split(", ")
    assert [claims_of(bearer)["tid"] for bearer in bearers] == TENANTS
    chosen = aztoken.aio.Credential(**settings).auxiliary_header(SCOPE, tenants=TENANTS[1:])
    assert asyncio.run(chosen) == bearers[1]
