"""Cached hits and the first token in Python, beside azure-identity's and msal's."""

import platform
import sys

from harness.suite import CARGO_PROFILES, ROOT, Profile, Suite, Target

VENV = ROOT / "target/bench/python"
REQUIREMENTS = ROOT / "tests/bench/python/requirements.txt"
INSTALL = [f"{VENV}/bin/pip", "install", "--quiet", "--disable-pip-version-check"]

MEASUREMENTS = {
    "python.hit": "Python: cached hit",
    "azure-identity.hit": "azure-identity: cached hit",
    "msal.hit": "msal: cached hit",
    "python.info.hit": "Python: cached hit by `get_token_info`",
    "azure-identity.info.hit": "azure-identity: cached hit by `get_token_info`",
    "python.after_pause": "Python: one call after a pause",
    "azure-identity.after_pause": "azure-identity: one call after a pause",
    "python.start": "Python: start to first token",
    "azure-identity.start": "azure-identity: start to first token",
    "interpreter.start": "The interpreter's start alone",
}

SPEED = "Python: speed of a hit, over azure-identity's"
TARGETS = [
    Target(SPEED, "azure-identity.hit", "at least", 30, over="python.hit"),
    Target(f"{SPEED} (aim)", "azure-identity.hit", "at least", 50, over="python.hit"),
    Target(
        f"{SPEED}, by `get_token_info`",
        "azure-identity.info.hit",
        "at least",
        30,
        over="python.info.hit",
    ),
    Target("Python: speed of a hit, over msal's", "msal.hit", "at least", 1, over="python.hit"),
    Target(
        "Python: speed from start to first token, over azure-identity's",
        "azure-identity.start",
        "at least",
        3,
        over="python.start",
    ),
]


def suite(profile: Profile) -> Suite:
    lines = REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    peers = [line.replace("==", " ") for line in lines if "==" in line]
    setting = f"--config-settings=build-args=--locked --profile={CARGO_PROFILES[profile]}"
    return Suite(
        name="Python",
        build=[
            [sys.executable, "-m", "venv", str(VENV)],
            [*INSTALL, "--requirement", str(REQUIREMENTS)],
            [*INSTALL, "--force-reinstall", setting, "./bindings/python"],
        ],
        programs=[[f"{VENV}/bin/python", "tests/bench/python/main.py"]],
        versions=[f"Python {platform.python_version()}", *peers],
        measurements=MEASUREMENTS,
        targets=TARGETS,
    )
