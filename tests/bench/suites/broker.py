"""200 concurrent clients of `aztoken serve`."""

import sys

from harness.suite import ROOT, Profile, Suite, Target, install

PREFIX = ROOT / "target/bench/broker"

MEASUREMENTS = {
    "broker.errors": "Broker: failures in 2,000 requests",
    "broker.upstream": "Broker: upstream use for each audience",
    "broker.idle": "Broker: resident before the first client",
    "broker.peak": "Broker: resident at its peak",
}

TARGETS = [
    Target("Broker: errors among 200 concurrent clients", "broker.errors", "at most", 0),
    Target("Broker: upstream requests for each audience", "broker.upstream", "at most", 1),
    Target("Broker: peak resident memory, in MiB", "broker.peak", "at most", 10),
]


def suite(profile: Profile) -> Suite:
    return Suite(
        name="Broker",
        build=[install(PREFIX, profile)],
        programs=[],
        # One sample of each, because a median of several could hide an error.
        slow_programs=[[sys.executable, "tests/bench/broker/main.py", str(PREFIX / "bin/aztoken")]],
        versions=[],
        measurements=MEASUREMENTS,
        targets=TARGETS,
    )
