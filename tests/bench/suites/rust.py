"""Cached hits and the cost of many credentials in Rust, beside azure_identity's."""

import subprocess
import tomllib

from harness.suite import CARGO_PROFILES, ROOT, Profile, Suite, Target

WORKSPACE = ROOT / "tests/bench/rust"
MANIFEST = WORKSPACE / "Cargo.toml"
BUILD = ["cargo", "build", "--locked", "--target-dir", "target/bench"]

MEASUREMENTS = {
    "clock": "Clock read",
    "rust.hit": "Rust: cached hit",
    "rust.hot_among_many": "Rust: one hot scope among 10,000",
    "rust.many_in_turn": "Rust: a different scope at each call, among 10,000",
    "rust.two_threads": "Rust: two threads on one token",
    "rust.allocations": "Rust: heap use of a hit",
    "rust.credential_bytes": "Rust: heap for each of 10,000 credentials, beyond its token",
    "rust.credential_connections": "Rust: connections that 10,000 credentials open",
    "rust.credential_threads": "Rust: threads that 10,000 credentials leave",
    "azure_identity.hit": "azure_identity: cached hit",
    "azure_identity.two_threads": "azure_identity: two threads on one token",
    "azure_identity.allocations": "azure_identity: heap use of a hit",
    "azure_identity.credential_bytes": "azure_identity: heap for each, sharing one HTTP client",
}

SPEED = "Rust: speed of a hit, over azure_identity's"
BYTES = "Rust: bytes for each of 10,000 credentials"
TARGETS = [
    Target(SPEED, "azure_identity.hit", "at least", 3, over="rust.hit"),
    Target(f"{SPEED} (aim)", "azure_identity.hit", "at least", 4, over="rust.hit"),
    Target("Rust: time of a hit, in clock reads (aim)", "rust.hit", "at most", 2.5, over="clock"),
    Target("Rust: allocations for each hit", "rust.allocations", "at most", 0),
    Target(
        "Rust: time of a hot scope among 10,000, over one alone",
        "rust.hot_among_many",
        "at most",
        2,
        over="rust.hit",
    ),
    Target(
        "Rust: throughput of two threads on one token, over one thread's",
        "rust.hit",
        "at least",
        1,
        over="rust.two_threads",
    ),
    Target(BYTES, "rust.credential_bytes", "at most", 4096),
    Target(f"{BYTES} (aim)", "rust.credential_bytes", "at most", 2048),
    Target("Rust: connections for all of them", "rust.credential_connections", "at most", 2),
    Target("Rust: threads left by all of them", "rust.credential_threads", "at most", 2),
]


def suite(profile: Profile) -> Suite:
    lock = tomllib.loads((WORKSPACE / "Cargo.lock").read_text(encoding="utf-8"))
    locked = {package["name"]: package["version"] for package in lock["package"]}
    rustc = subprocess.check_output(["rustc", "--version"], cwd=ROOT, text=True).split()[1]
    return Suite(
        name="Rust",
        build=[[*BUILD, f"--profile={CARGO_PROFILES[profile]}", f"--manifest-path={MANIFEST}"]],
        programs=[[f"target/bench/{profile}/aztoken-bench"]],
        slow_programs=[[f"target/bench/{profile}/aztoken-bench", "credentials"]],
        versions=[f"Rust {rustc}", f"azure_identity {locked['azure_identity']}"],
        measurements=MEASUREMENTS,
        targets=TARGETS,
    )
