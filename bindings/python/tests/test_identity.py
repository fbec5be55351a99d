"""A live credential stays one identity, whatever happens to its source."""

import os

import pytest

import aztoken
from aztoken import _leases
from support import SCOPE, claims_of

OTHER_SCOPE = "api://other/.default"


@pytest.fixture
def mint(emulator):
    """Gives a token for a scope, as `alice` or as `admin`."""
    admin = emulator.settings | {"client_id": "00000000-0000-0000-0000-0000000000ad"}
    emulator.run("add_app", tenant_id=admin["tenant_id"], client_id=admin["client_id"])
    emulator.run("add_secret", client_id=admin["client_id"], secret=admin["client_secret"])
    people = {"alice": emulator.settings, "admin": admin}
    return lambda who, scope=SCOPE: aztoken.Credential(**people[who]).get_token(scope).token


def from_the_library(credential, scope):
    _leases.withdrawals.value += 1
    return credential.get_token(scope).token


@pytest.mark.parametrize(
    "change",
    [
        lambda path, mint: path.write_text(mint("admin")),
        lambda path, _: path.write_text(""),
        lambda path, _: os.remove(path),
    ],
)
def test_a_changed_token_file_leaves_the_valid_token(tmp_path, mint, change):
    path = tmp_path / "token"
    path.write_text(mint("alice"))
    credential = aztoken.Credential(access_token_file=path)
    assert credential.get_token(SCOPE).token == mint("alice")
    change(path, mint)
    assert from_the_library(credential, SCOPE) == mint("alice")
    assert credential.client_id == claims_of(mint("alice"))["appid"]


def test_a_command_that_answers_as_another_is_an_error(tmp_path, mint):
    path = tmp_path / "token"
    path.write_text(mint("alice"))
    credential = aztoken.Credential(source="token_command", command=["cat", path])
    credential.get_token(SCOPE)
    path.write_text(mint("admin", OTHER_SCOPE))
    with pytest.raises(aztoken.Error, match="0000000000ad"):
        credential.get_token(OTHER_SCOPE)
    assert from_the_library(credential, SCOPE) == mint("alice")


def test_a_closed_credential_still_tells_who_it_was(emulator, credential):
    before = repr(credential), credential.cloud, credential.reason
    credential.close()
    assert (repr(credential), credential.cloud, credential.reason) == before
