"""What a suite declares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parents[3]

Command = Sequence[str]
"""A program and its arguments, run from the project's root."""

Profile = Literal["release", "debug"]
CARGO_PROFILES: Mapping[Profile, str] = {"release": "release", "debug": "dev"}


class BenchError(Exception):
    """The benchmarks could not be measured."""


@dataclass(frozen=True)
class Target:
    """A limit on a measurement, or on its ratio to the measurement `over`, from any suite."""

    label: str
    measurement: str
    bound: Literal["at least", "at most"]
    limit: float
    over: str | None = None

    def is_met_by(self, result: float) -> bool:
        return result >= self.limit if self.bound == "at least" else result <= self.limit


@dataclass(frozen=True)
class Suite:
    """Programs that print samples, and what they are held to."""

    name: str
    build: Sequence[Command]
    """Run once, with the network."""
    programs: Sequence[Command]
    """Run in each pass, with only loopback."""
    versions: Sequence[str]
    """The toolchain and the peers, for the report."""
    measurements: Mapping[str, str]
    """The label of each measurement, by name."""
    targets: Sequence[Target]
    slow_programs: Sequence[Command] = ()
    """Run in the last pass alone."""


def install(prefix: Path, profile: Profile) -> Command:
    """Install the command and the C library, whatever the caller's make variables say."""
    return ["make", "install", f"PREFIX={prefix}", f"PROFILE={profile}", "LIBDIR=lib", "DESTDIR="]
