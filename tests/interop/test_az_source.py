"""The real `az` as the source, while the account that is signed in to it changes."""

import json

import pytest

from support import ALICE, BOB, output_of

BOBS_SUBSCRIPTION = "5ab5c700-0000-4000-8000-0000000000b0"


@pytest.fixture
def machine(machine):
    """aztoken takes its tokens from `az`, in the emulator's cloud."""
    emulator = machine.emulator
    machine.variables["AZTOKEN_SOURCE"] = "azure_cli"
    machine.variables["AZTOKEN_METADATA_HOST"] = emulator.https_url
    machine.variables["AZTOKEN_CA_FILE"] = emulator.ca_file
    # The first run of az compiles its modules, which is slow on a busy machine.
    machine.variables["AZTOKEN_TIMEOUT_SECONDS"] = "100"
    return machine


def owner_of_token(machine, *flags):
    return machine.emulator.claims(output_of(machine.run("aztoken", "token", *flags)))["upn"]


def test_exec_stays_with_the_first_account(machine):
    machine.sign_in(ALICE)
    machine.emulator.run("set_user", name=BOB)
    script = """
        aztoken token
        az login --use-device-code --query '[0].user.name'
        if aztoken token --resource api://another; then exit 1; fi
        aztoken token
    """
    process = machine.run("aztoken", "exec", "--", "sh", "-ec", script)
    first, signed_in, last = output_of(process).splitlines()
    assert json.loads(signed_in) == BOB
    assert [machine.emulator.claims(token)["upn"] for token in (first, last)] == [ALICE, ALICE]
    (error,) = (line for line in process.stderr.splitlines() if line.startswith("error"))
    assert ALICE in error
    assert BOB in error


def test_a_new_process_gets_whoever_is_signed_in_now(machine):
    cache = ["--cache-dir", str(machine.home / "cache")]
    for name in [ALICE, BOB, ALICE]:
        machine.sign_in(name)
        assert owner_of_token(machine, *cache) == name
    machine.az("logout")
    process = machine.run("aztoken", "token", *cache)
    assert (process.returncode, process.stdout) == (3, "")
    assert "not signed in" in process.stderr


def test_a_subscription_and_its_tenant_choose_the_second_account(machine):
    emulator = machine.emulator
    emulator.run("set_subscription", user=BOB, subscription_id=BOBS_SUBSCRIPTION)
    machine.sign_in(BOB)
    machine.sign_in(ALICE)
    tenant = ["--tenant-id", emulator.tenant_id]
    assert owner_of_token(machine, *tenant) == ALICE
    assert owner_of_token(machine, *tenant, "--subscription-id", BOBS_SUBSCRIPTION) == BOB
