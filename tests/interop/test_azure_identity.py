"""Microsoft's Python credentials, unchanged, get tokens from the emulator."""

import os
import time

import pytest
from azure.core.exceptions import ClientAuthenticationError
from azure.identity import (
    ClientSecretCredential,
    ManagedIdentityCredential,
    WorkloadIdentityCredential,
)

from support import ARM, ARM_SCOPE


def entra(emulator):
    return {
        "tenant_id": emulator.tenant_id,
        "client_id": emulator.client_id,
        "authority": emulator.https_url,
        "connection_verify": emulator.ca_file,
        "disable_instance_discovery": True,
    }


def assert_gets_token(emulator, credential, client_id):
    with credential:
        token = credential.get_token(ARM_SCOPE)
    claims = emulator.claims(token.token)
    assert (claims["appid"], claims["aud"]) == (client_id, ARM)
    assert token.expires_on > time.time()
    assert token.expires_on == pytest.approx(claims["exp"], abs=60)


def test_client_secret(emulator):
    credential = ClientSecretCredential(client_secret=emulator.client_secret, **entra(emulator))
    assert_gets_token(emulator, credential, emulator.client_id)


def test_a_refusal_is_understood(emulator):
    credential = ClientSecretCredential(client_secret="wrong", **entra(emulator))
    with credential, pytest.raises(ClientAuthenticationError, match="AADSTS7000215"):
        credential.get_token(ARM_SCOPE)


def test_workload_identity(emulator):
    path = emulator.federated_token_file
    credential = WorkloadIdentityCredential(token_file_path=path, **entra(emulator))
    assert_gets_token(emulator, credential, emulator.client_id)


@pytest.fixture(params=["imds", "app_service"])
def managed_host(request, emulator):
    # Set in both cases, so that no fallback can choose the real metadata address.
    os.environ["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = emulator.http_url
    if request.param == "app_service":
        os.environ["IDENTITY_ENDPOINT"] = emulator.app_service_url
        os.environ["IDENTITY_HEADER"] = emulator.identity_header
    yield
    assert emulator.headers_sent_to("/metadata" if request.param == "imds" else "/msi")


def test_system_assigned_identity(emulator, managed_host):
    assert_gets_token(emulator, ManagedIdentityCredential(), emulator.system_assigned_client_id)


def test_user_assigned_identity(emulator, managed_host):
    client_id = emulator.user_assigned_client_id
    assert_gets_token(emulator, ManagedIdentityCredential(client_id=client_id), client_id)
