"""Every test runs with only loopback, and beside an emulator of its own."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pytest

from azure_cli import Machine
from harness import emulator as program
from harness import isolation
from harness.suite import BenchError
from support import Emulator


def pytest_configure() -> None:
    try:
        isolation.enable_loopback_alone()
    except (BenchError, OSError) as error:
        raise pytest.UsageError(f"{error}; run `make interop`") from error


@pytest.fixture
def emulator() -> Iterator[Emulator]:
    """A new emulator. Until the test ends, the environment names no identity and no proxy."""
    with program.running() as environment, mock.patch.dict(os.environ, environment, clear=True):
        yield Emulator(environment)


@pytest.fixture
def machine(emulator: Emulator, tmp_path: Path) -> Iterator[Machine]:
    """A home directory for the real `az`, which must ask for no host but the emulator."""
    machine = Machine(emulator, tmp_path)
    yield machine
    assert machine.outside_hosts() == []
