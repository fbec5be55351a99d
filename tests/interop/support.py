"""What the tests need to steer the emulator and to run the Go clients."""

import json
import os
import subprocess
import urllib.parse
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.suite import ROOT

ARM = "https://management.core.windows.net/"
ARM_SCOPE = f"{ARM}/.default"
ALICE, BOB = "alice@contoso.example", "bob@contoso.example"
OTHER_TENANT = "7e4a4700-0000-4000-8000-0000000000ff"
REVOKED = {"access_token": {"nbf": {"essential": True, "value": "1603742800"}}}
"""The claims that an API asks for when it has revoked a token."""
SELF_SIGNED = (
    "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
    " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout - -out -"
)


class Emulator:
    """A running emulator. Its attributes are the fields of the line that it printed."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    def __getattr__(self, field: str) -> str:
        return self._environment[f"EMULATOR_{field.upper()}"]

    def run(self, operation: str, **fields: object) -> Any:
        url = f"{self.http_url}/_emulator/{operation}"
        with urllib.request.urlopen(url, json.dumps(fields).encode(), timeout=60) as reply:
            return json.load(reply)

    def api_url(self, audience: str = ARM) -> str:
        """An API that answers with the claims of a valid token for the audience."""
        return f"{self.https_url}/resource?{urllib.parse.urlencode({'audience': audience})}"

    def revoke_next_token(self) -> None:
        fault = {"kind": "challenge", "claims": json.dumps(REVOKED)}
        self.run("add_fault", fault=fault, times=1, matching="/resource")

    def add_other_tenant(self) -> None:
        self.run("add_tenant", tenant_id=OTHER_TENANT)
        self.run("add_app", tenant_id=OTHER_TENANT, client_id=self.client_id)
        self.run("add_secret", client_id=self.client_id, secret=self.client_secret)

    def claims(self, token: str) -> Any:
        return self.run("verify_token", token=token)

    def token_forms(self) -> list[dict[str, str]]:
        """The form of each request to Entra's token endpoint."""
        return [dict(it["form"]) for it in self.run("requests") if it["path"].endswith("/token")]

    def headers_sent_to(self, prefix: str) -> list[dict[str, str]]:
        return [dict(it["headers"]) for it in self.run("requests") if it["path"].startswith(prefix)]

    def settings(self, **changes: Any) -> dict[str, Any]:
        """aztoken's settings for the emulator's app."""
        return {
            "tenant_id": self.tenant_id,
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "authority_host": self.https_url,
            "ca_file": self.ca_file,
            **changes,
        }

    def variables(self, **changes: str) -> dict[str, str]:
        """The same settings, as AZTOKEN_* variables."""
        return {f"AZTOKEN_{name.upper()}": it for name, it in self.settings(**changes).items()}

    def run_go(
        self, client: str, *arguments: str, variables: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        """Run the program in go/CLIENT, which trusts only this emulator."""
        environment = {
            **os.environ,
            "SSL_CERT_FILE": self.ca_file,
            **variables,
        }
        command = [str(ROOT / "target/interop/bin" / client), *arguments]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=60, check=False
        )


def write_server_certificate(folder: Path) -> Path:
    """One file with a key and its self-signed certificate for 127.0.0.1."""
    path = folder / "tls.pem"
    path.write_bytes(subprocess.run(SELF_SIGNED.split(), capture_output=True, check=True).stdout)
    return path


def output_of(process: subprocess.CompletedProcess[str]) -> str:
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def assert_answers_revocation(form: Mapping[str, str]) -> None:
    """The request carries the challenge's claims, merged with the client's capability."""
    asked = json.loads(form["claims"])["access_token"]
    assert asked["nbf"] == REVOKED["access_token"]["nbf"]
    assert [value.lower() for value in asked["xms_cc"]["values"]] == ["cp1"]
