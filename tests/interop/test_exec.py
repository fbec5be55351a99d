"""Microsoft's credentials, unchanged, get an app's tokens through `aztoken exec`."""

import json
import os
import subprocess
import sys

import pytest

from harness.suite import ROOT
from support import ARM, ARM_SCOPE, output_of

PYTHON = """
import sys, azure.identity
print(getattr(azure.identity, sys.argv[1])().get_token(sys.argv[2]).token)
"""
CLIENTS = {
    "azure-identity": [sys.executable, "-c", PYTHON, "ManagedIdentityCredential"],
    "azure-identity-default": [sys.executable, "-c", PYTHON, "DefaultAzureCredential"],
    "azidentity": [str(ROOT / "target/interop/bin/azidentity"), "app-service"],
}
ADAL = str(ROOT / "target/interop/bin/adal")


def run(emulator, program, *flags):
    command = [str(ROOT / "target/debug/aztoken"), "exec", *flags, "--", *program]
    # Each of these would lead a credential elsewhere if it were passed on.
    rivals = {"AZURE_CLIENT_SECRET": "wrong", "IDENTITY_SERVER_THUMBPRINT": "00"}
    environment = {**os.environ, **emulator.variables(), **rivals}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=60, check=False
    )


@pytest.mark.parametrize("client", CLIENTS)
def test_a_managed_identity_credential_gets_the_apps_token(emulator, client):
    claims = emulator.claims(output_of(run(emulator, [*CLIENTS[client], ARM_SCOPE])))
    assert (claims["appid"], claims["aud"]) == (emulator.client_id, ARM)


@pytest.mark.parametrize("client", ["azure-identity", "azidentity"])
def test_a_resource_that_is_not_allowed_is_refused(emulator, client):
    program = [*CLIENTS[client], "https://vault.azure.net/.default"]
    process = run(emulator, program, "--allow-resource", ARM)
    assert (process.returncode, process.stdout) == (1, "")
    assert "--allow-resource" in process.stderr


@pytest.mark.parametrize("endpoint", [[], ["ARM_MSI_ENDPOINT"]], ids=["own", "terraform"])
def test_adal_gets_the_apps_token_and_its_expiry(emulator, endpoint):
    result = json.loads(output_of(run(emulator, [ADAL, ARM, *endpoint])))
    claims = emulator.claims(result["token"])
    assert (claims["appid"], claims["aud"]) == (emulator.client_id, ARM)
    assert 0 <= claims["exp"] - result["expires"] < 60


def test_adal_shows_why_a_resource_is_refused(emulator):
    process = run(emulator, [ADAL, "https://vault.azure.net"], "--allow-resource", ARM)
    assert (process.returncode, process.stdout) == (1, "")
    assert "--allow-resource" in process.stderr
