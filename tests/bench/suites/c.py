"""Cached hits from C, through the installed shared library."""

from harness.suite import ROOT, Profile, Suite, Target, install

PREFIX = ROOT / "target/bench/c"
PROGRAM = str(PREFIX / "bin/bench")
COMPILE = ["cc", "-O2", "-Wall", "-Wextra", "-Werror", "tests/bench/c/main.c", "-o", PROGRAM]
LINK = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-laztoken"]

MEASUREMENTS = {
    "c.clock": "C: clock read",
    "c.hit": "C: cached hit",
    "c.allocations": "C: heap use of a hit",
}

TIME = "C: time of a hit, in clock reads"
TARGETS = [
    Target(TIME, "c.hit", "at most", 4, over="c.clock"),
    Target(f"{TIME} (aim)", "c.hit", "at most", 2.5, over="c.clock"),
    Target("C: allocations for each hit", "c.allocations", "at most", 0),
    Target(
        "C: speed of a hit, over azure_identity's (aim)",
        "azure_identity.hit",
        "at least",
        3,
        over="c.hit",
    ),
]


def suite(profile: Profile) -> Suite:
    return Suite(
        name="C",
        build=[install(PREFIX, profile), COMPILE + LINK],
        programs=[[PROGRAM]],
        versions=[],
        measurements=MEASUREMENTS,
        targets=TARGETS,
    )
