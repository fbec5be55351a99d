import os

import pytest

import aztoken
from support import Emulator


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path_factory):
    """The developer's own identity, proxy and `az` must not reach a test."""
    for name in list(os.environ):
        is_identity = name.startswith(("AZTOKEN_", "AZURE_", "ARM_", "IDENTITY_", "MSI_"))
        if is_identity or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AZTOKEN_ALLOWED_HOSTS", "127.0.0.1,localhost,::1")
    tools = tmp_path_factory.mktemp("tools")
    for name in ("az", "azd"):
        (tools / name).write_text("#!/bin/sh\nexit 1\n")
        (tools / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    monkeypatch.setenv("AZURE_CONFIG_DIR", str(tools))


@pytest.fixture
def emulator():
    emulator = Emulator()
    # A later emulator may get the same port, and must not find this one's tokens in the cache.
    secret = f"secret-{os.urandom(8).hex()}"
    emulator.run("add_secret", client_id=emulator.settings["client_id"], secret=secret)
    emulator.settings["client_secret"] = secret
    yield emulator
    emulator.stop()


@pytest.fixture
def credential(emulator):
    with aztoken.Credential(**emulator.settings) as credential:
        yield credential
