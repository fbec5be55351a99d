"""Starts the emulator and tells programs where it is."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from harness.suite import ROOT, BenchError

# Only a first token waits on the emulator, once and for each library alike: a debug build will do.
BUILD = ["cargo", "build", "--locked", "--package", "aztoken-emulator", "--target-dir", "target"]
PROGRAM = ROOT / "target/debug/aztoken-emulator"


@contextmanager
def running() -> Iterator[dict[str, str]]:
    """Run a new emulator, and yield an environment with each of its fields as EMULATOR_FIELD."""
    command = [str(PROGRAM), "--exit-on-stdin-close"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        line = process.stdout and process.stdout.readline()
        if not line:
            raise BenchError("the emulator did not start")
        yield {
            **{name: value for name, value in os.environ.items() if not _steers_a_client(name)},
            **{f"EMULATOR_{name.upper()}": str(value) for name, value in json.loads(line).items()},
            "AZTOKEN_ALLOWED_HOSTS": "127.0.0.1,localhost,::1",
        }


def _steers_a_client(variable: str) -> bool:
    prefixes = ("AZTOKEN_", "AZURE_", "ARM_", "IDENTITY_", "IMDS_", "MSI_", "MSAL_")
    return variable.startswith(prefixes) or variable.upper().endswith("_PROXY")
