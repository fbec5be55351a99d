"""Cached hits in Rust, beside azure_identity's."""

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
    "azure_identity.hit": "azure_identity: cached hit",
    "azure_identity.two_threads": "azure_identity: two threads on one token",
    "azure_identity.allocations": "azure_identity: heap use of a hit",
}

SPEED = "Rust: speed of a hit, over azure_identity's"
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
]


def suite(profile: Profile) -> Suite:
    lock = tomllib.loads((WORKSPACE / "Cargo.lock").read_text(encoding="utf-8"))
    locked = {package["name"]: package["version"] for package in lock["package"]}
    rustc = subprocess.check_output(["rustc", "--version"], cwd=ROOT, text=True).split()[1]
    return Suite(
        name="Rust",
        build=[[*BUILD, f"--profile={CARGO_PROFILES[profile]}", f"--manifest-path={MANIFEST}"]],
        programs=[[f"target/bench/{profile}/aztoken-bench"]],
        versions=[f"Rust {rustc}", f"azure_identity {locked['azure_identity']}"],
        measurements=MEASUREMENTS,
        targets=TARGETS,
    )
