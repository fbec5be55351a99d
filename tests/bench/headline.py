"""What the page opens with: the project's targets, and the panels of the chart."""

from harness.chart import Panel
from harness.suite import Target
from suites import refresh


def _hit_targets(language: str, name: str, peer: str, clock: str) -> list[Target]:
    label, hit = f"Cached hit, {language}", f"{name}.hit"
    return [
        Target(f"{label}: speed over azure_identity's", peer, "at least", 4, hit),
        Target(f"{label}: time over a clock read's", hit, "at most", 2.5, clock),
        Target(f"{label}: heap use", f"{name}.allocations", "at most", 0),
    ]


def _two_threads_target(language: str, name: str) -> Target:
    label = f"Two threads on one token, {language}: throughput over one thread's"
    return Target(label, f"{name}.hit", "at least", 1, f"{name}.two_threads", aim=1.5)


def _speed_target(label: str, ours: str, peer: str, limit: float) -> Target:
    return Target(
        f"Cached hit, {label}: speed over {peer}'s", f"{peer}.hit", "at least", limit, ours
    )


def _go_target(work: str, name: str, aim: float | None = None) -> Target:
    label = f"{work}, Go: speed over azidentity's"
    return Target(label, f"azidentity.{name}", "at least", 4, f"go.pure.{name}", aim=aim)


def _refresh_target(language: str, name: str) -> Target:
    label = f"Calls during 200 ms refreshes, {language}: 99.99th percentile"
    return Target(label, f"{name}.refresh_tail", "under", 2)


HOT = "One hot scope among 10,000: time over one alone"
PAUSE = "One call after a pause, Python: speed over azure-identity's"
GO_MEMORY = "A controller with 500 identities, Go: resident memory over azidentity's"
START = "Start to first token: the command's speed over an {} program's"

TARGETS = [
    *_hit_targets("Rust", "rust", "azure_identity.hit", "clock"),
    *_hit_targets("C", "c", "c.peer_hit", "c.clock"),
    _two_threads_target("Rust", "rust"),
    _two_threads_target("C", "c"),
    Target(HOT, "rust.hot_among_many", "at most", 2, "rust.hit"),
    _speed_target("Python", "python.hit", "azure-identity", 50),
    Target(PAUSE, "azure-identity.after_pause", "at least", 4, "python.after_pause", aim=10),
    _go_target("A controller's call, each identity's after 2 s", "controller", aim=10),
    _go_target("One call after the whole program has slept for 2 s", "after_pause", aim=10),
    _go_target("A credential built anew, with its token", "rebuild"),
    _speed_target("Go", "go.pure.hit", "azidentity", 20),
    _speed_target("Go (cgo)", "go.cgo.hit", "azidentity", 20),
    Target(GO_MEMORY, "go.pure.resident", "at most", 1.5, "azidentity.resident"),
    Target("Added to a Go program's size", "go.added_size", "at most", 4_000_000, aim=2_500_000),
    Target("Added to a Go program's start", "go.added_start", "at most", 5),
    Target("Added to a Go program's cold build", "go.added_build", "at most", 30),
    Target(START.format("azure_identity"), "azure_identity.start", "at least", 3, "command.start"),
    Target(START.format("azidentity"), "azidentity.start", "over", 1, "command.start"),
    _refresh_target("Rust", "rust"),
    _refresh_target("Python", "python"),
    _refresh_target("Go", "go.pure"),
    _refresh_target("Go (cgo)", "go.cgo"),
    Target(
        "Heap for each identity, beyond its token and key", "rust.identity_heap", "at most", 2048
    ),
    Target("Stripped shared library", "library.size", "at most", 3_200_000),
    Target("Stripped command", "command.size", "at most", 6_000_000),
    Target("Firmware's flash", "firmware.size", "at most", 40_000),
]

LABELS = {
    **refresh.LABELS,
    "c": "aztoken, C",
    "command": "aztoken token",
    "azure_identity.ring": "azure_identity, ring",
}


def _panel(title: str, measurement: str, libraries: list[str]) -> Panel:
    return Panel(title, {f"{name}.{measurement}": LABELS[name] for name in libraries})


PANELS = [
    _panel("Cached hit in Rust and C", "hit", ["rust", "c", "azure_identity"]),
    _panel("Cached hit in Go", "hit", ["go.pure", "go.cgo", "azidentity"]),
    _panel("Cached hit in Python", "hit", ["python", "azure-identity", "msal"]),
    _panel(
        "Process start to first token",
        "start",
        ["command", "azure_identity", "azure_identity.ring", "azidentity"],
    ),
    _panel("Calls during 200 ms refreshes, 99.99th percentile", "refresh_tail", [*refresh.LABELS]),
    _panel(
        "One call after a pause of 2 s",
        "after_pause",
        ["python", "azure-identity", "go.pure", "go.cgo", "azidentity"],
    ),
]
