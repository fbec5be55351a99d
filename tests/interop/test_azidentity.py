"""Microsoft's Go credentials, unchanged, get tokens from the emulator.

IMDS is left out, because azidentity's address for it cannot be changed.
"""

from support import ARM, ARM_SCOPE, output_of


def entra(emulator, **more):
    return {
        "AZURE_AUTHORITY_HOST": emulator.https_url,
        "AZURE_TENANT_ID": emulator.tenant_id,
        "AZURE_CLIENT_ID": emulator.client_id,
        **more,
    }


def app_service(emulator, **more):
    return {
        "IDENTITY_ENDPOINT": emulator.app_service_url,
        "IDENTITY_HEADER": emulator.identity_header,
        **more,
    }


def assert_gets_token(emulator, kind, variables, client_id):
    token = output_of(emulator.run_go("azidentity", kind, ARM_SCOPE, variables=variables))
    claims = emulator.claims(token)
    assert (claims["appid"], claims["aud"]) == (client_id, ARM)


def test_client_secret(emulator):
    variables = entra(emulator, AZURE_CLIENT_SECRET=emulator.client_secret)
    assert_gets_token(emulator, "environment", variables, emulator.client_id)


def test_a_refusal_is_understood(emulator):
    variables = entra(emulator, AZURE_CLIENT_SECRET="wrong")
    process = emulator.run_go("azidentity", "environment", ARM_SCOPE, variables=variables)
    assert process.returncode == 1
    assert "AADSTS7000215" in process.stderr


def test_workload_identity(emulator):
    variables = entra(emulator, AZURE_FEDERATED_TOKEN_FILE=emulator.federated_token_file)
    assert_gets_token(emulator, "workload", variables, emulator.client_id)


def test_system_assigned_identity(emulator):
    client_id = emulator.system_assigned_client_id
    assert_gets_token(emulator, "app-service", app_service(emulator), client_id)


def test_user_assigned_identity(emulator):
    client_id = emulator.user_assigned_client_id
    variables = app_service(emulator, AZURE_CLIENT_ID=client_id)
    assert_gets_token(emulator, "app-service", variables, client_id)
