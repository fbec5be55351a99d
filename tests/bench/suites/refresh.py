"""The slowest calls while a token refreshes against a server that takes 200 ms."""

from harness.suite import Profile, Suite, python_program
from suites import go, python, rust

LABELS = {
    "rust": "aztoken, Rust",
    "azure_identity": "azure_identity",
    "python": "aztoken, Python",
    "azure-identity": "azure-identity",
    "msal": "msal",
    "go.pure": "aztoken, Go",
    "go.cgo": "aztoken, Go, cgo",
    "azidentity": "azidentity",
}

MEASUREMENTS = {
    f"{name}.refresh_{statistic}": f"{label}: {words}"
    for statistic, words in [("tail", "99.99th percentile"), ("max", "maximum")]
    for name, label in LABELS.items()
}


def suite(profile: Profile) -> Suite:
    in_python = [python.PYTHON, "tests/bench/python/schedule.py"]
    callers = {
        "rust": [rust.program(profile), "schedule"],
        "azure_identity": [rust.program(profile), "peer-schedule"],
        "python": [*in_python, "aztoken"],
        "azure-identity": [*in_python, "azure-identity"],
        "msal": [*in_python, "msal"],
        "go.pure": [*go.PURE, "schedule"],
        "go.cgo": [*go.CGO, "schedule"],
        "azidentity": [*go.PURE, "peer-schedule"],
    }
    return Suite(
        name="Calls during refreshes",
        build=[rust.build(profile), *python.build(profile), *go.build(profile)],
        programs=[python_program("refresh", name, *caller) for name, caller in callers.items()],
        measurements=MEASUREMENTS,
    )
