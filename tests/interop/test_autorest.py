"""A go-autorest client that sends as generated clients do, with aztoken's authorizer."""

import json

from support import OTHER_TENANT, output_of


def test_a_retried_call_uses_the_same_token(emulator):
    fault = {"kind": "status", "status": 503}
    emulator.run("add_fault", fault=fault, times=1, matching="/resource")
    process = emulator.run_go("autorest", emulator.api_url(), variables=emulator.variables())
    assert json.loads(output_of(process))["appid"] == emulator.client_id
    assert len(emulator.headers_sent_to("/resource")) == 2
    assert len(emulator.token_forms()) == 1


def test_an_auxiliary_tenant_gets_its_own_token(emulator):
    emulator.add_other_tenant()
    variables = emulator.variables(additional_tenants=OTHER_TENANT)
    reply = output_of(emulator.run_go("autorest", emulator.api_url(), variables=variables))
    assert json.loads(reply)["tid"] == emulator.tenant_id
    [headers] = emulator.headers_sent_to("/resource")
    token = headers["x-ms-authorization-auxiliary"].removeprefix("Bearer ")
    assert emulator.claims(token)["tid"] == OTHER_TENANT


def test_a_wrong_secret_is_our_error_and_the_api_is_not_called(emulator):
    variables = emulator.variables(client_secret="wrong")
    process = emulator.run_go("autorest", emulator.api_url(), variables=variables)
    assert "kind rejected" in process.stderr
    assert "AADSTS7000215" in process.stderr
    assert emulator.headers_sent_to("/resource") == []
