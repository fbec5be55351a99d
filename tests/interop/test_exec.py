"""Microsoft's credentials, unchanged, get an app's tokens through `aztoken exec`."""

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


def run(emulator, client, scope, *flags):
    command = [str(ROOT / "target/debug/aztoken"), "exec", *flags, "--", *CLIENTS[client], scope]
    # Each of these would lead a credential elsewhere if it were passed on.
    rivals = {"AZURE_CLIENT_SECRET": "wrong", "IDENTITY_SERVER_THUMBPRINT": "00"}
    environment = {**os.environ, **emulator.variables(), **rivals}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=60, check=False
    )


@pytest.mark.parametrize("client", CLIENTS)
def test_a_managed_identity_credential_gets_the_apps_token(emulator, client):
    claims = emulator.claims(output_of(run(emulator, client, ARM_SCOPE)))
    assert (claims["appid"], claims["aud"]) == (emulator.client_id, ARM)


@pytest.mark.parametrize("client", ["azure-identity", "azidentity"])
def test_a_resource_that_is_not_allowed_is_refused(emulator, client):
    process = run(emulator, client, "https://vault.azure.net/.default", "--allow-resource", ARM)
    assert (process.returncode, process.stdout) == (1, "")
    assert "--allow-resource" in process.stderr
