"""Cached hits and memory in Go, on both backends, beside azidentity's hits."""

import re
import subprocess

from harness.suite import ROOT, Profile, Suite, Target, install

MODULE = ROOT / "tests/bench/go"
PREFIX = ROOT / "target/bench/go"
BUILD = ["go", "build", "-C", str(MODULE), "-buildvcs=false"]
CHILD, CGO = f"{PREFIX}/bin/bench-child", f"{PREFIX}/bin/bench-cgo"
PROGRAMS = [["env", f"AZTOKEN_BINARY={PREFIX}/bin/aztoken", CHILD], [CGO]]
# Half of the smallest allocation, so any leak for each credential is over it.
FLAT = 4

MEASUREMENTS = {
    "go.child.hit": "Go, child: cached hit",
    "go.cgo.hit": "Go, cgo: cached hit",
    "azidentity.hit": "azidentity: cached hit",
    "go.child.allocations": "Go, child: heap use of a hit",
    "go.cgo.allocations": "Go, cgo: heap use of a hit",
    "azidentity.allocations": "azidentity: heap use of a hit",
    "go.child.after_pause": "Go, child: one call after a pause",
    "go.cgo.after_pause": "Go, cgo: one call after a pause",
    "azidentity.after_pause": "azidentity: one call after a pause",
    "go.child.rebuild": "Go, child: a new credential and its cached token",
    "go.cgo.rebuild": "Go, cgo: a new credential and its cached token",
    "go.child.heap_growth": "Go, child: growth of Go's heap for each credential",
    "go.cgo.heap_growth": "Go, cgo: growth of Go's heap for each credential",
    "go.child.native_growth": "Go, child: growth of the child for each credential",
    "go.cgo.native_growth": "Go, cgo: growth of the C heap for each credential",
}


def _targets(backend: str, native: str) -> list[Target]:
    label, name = f"Go, {backend}", f"go.{backend}"
    speed = f"{label}: speed of a hit, over azidentity's"
    kept = f"{label}: bytes that a dropped credential leaves in"
    return [
        Target(speed, "azidentity.hit", "at least", 5, over=f"{name}.hit"),
        Target(f"{speed} (aim)", "azidentity.hit", "at least", 10, over=f"{name}.hit"),
        Target(f"{label}: allocations for each hit", f"{name}.allocations", "at most", 0),
        Target(f"{kept} Go's heap", f"{name}.heap_growth", "at most", FLAT),
        Target(f"{kept} {native}", f"{name}.native_growth", "at most", FLAT),
    ]


TARGETS = [*_targets("child", "the child"), *_targets("cgo", "the C heap")]


def suite(profile: Profile) -> Suite:
    requirements = (MODULE / "go.mod").read_text(encoding="utf-8")
    peer = re.findall(r"/azidentity v(\S+)", requirements)[0]
    go = subprocess.check_output(["go", "env", "GOVERSION"], cwd=MODULE, text=True).strip()
    with_library = ["env", "CGO_ENABLED=1", f"PKG_CONFIG_PATH={PREFIX}/lib/pkgconfig"]
    return Suite(
        name="Go",
        build=[
            install(PREFIX, profile),
            # Go does not notice a changed archive, and would keep the old program.
            ["rm", "-f", CGO],
            ["env", "CGO_ENABLED=0", *BUILD, "-o", CHILD],
            [*with_library, *BUILD, "-tags", "aztoken_cgo", "-o", CGO],
        ],
        programs=PROGRAMS,
        slow_programs=[[*program, "-memory"] for program in PROGRAMS],
        versions=[f"Go {go.removeprefix('go')}", f"azidentity {peer}"],
        measurements=MEASUREMENTS,
        targets=TARGETS,
    )
