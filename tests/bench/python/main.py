"""Times cached hits and first tokens, and prints each sample as a line of JSON."""

import os
import sys
import time
import timeit

import clients

from programs.support import first_line, print_sample, request_count

ROUNDS = 100
# A busy machine gives fewer rounds, not a longer run.
ALL_ROUNDS_SECONDS = 10
PAUSES = 3
STARTS = 7
# Shorter than a scheduler's time slice, so that some samples are undisturbed even under load.
SAMPLE_NS = 1_000_000
MIN_SHARE_ON_CPU = 0.97
PATIENCE_SECONDS = 60
PAUSE_SECONDS = 2
REBUILDS = 10
# As in a pod, where Kubernetes adds seven for each service of the namespace.
VARIABLES = 700

# Statements, because a wrapping function would cost a good part of the fastest hit.
HITS = {
    "python": "ours.get_token(scope).token",
    "azure-identity": "identity.get_token(scope).token",
    "msal": "msal.acquire_token_for_client([scope])['access_token']",
    "python.info": "ours.get_token_info(scope).token",
    "azure-identity.info": "identity.get_token_info(scope).token",
}
AFTER_A_PAUSE = ["python", "azure-identity"]


def undisturbed_nanoseconds_per_call(timer: timeit.Timer, calls: int) -> float:
    give_up = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < give_up:
        cpu_before = time.thread_time_ns()
        elapsed = timer.timeit(calls)
        if time.thread_time_ns() - cpu_before >= elapsed * MIN_SHARE_ON_CPU:
            return elapsed / calls
    sys.exit("the machine is too busy: every sample was interrupted")


def measure_hits() -> None:
    names = {
        "scope": clients.SCOPE,
        "ours": clients.with_aztoken(),
        "identity": clients.with_azure_identity(),
        "msal": clients.with_msal(),
    }
    timers = {
        name: timeit.Timer(statement, timer=time.perf_counter_ns, globals=names)
        for name, statement in HITS.items()
    }
    # The first of these calls fetches the token.
    calls = {
        name: max(1, int(SAMPLE_NS * 20 / min(timer.repeat(5, 20))))
        for name, timer in timers.items()
    }
    requests_before = request_count()
    give_up = time.monotonic() + ALL_ROUNDS_SECONDS
    for _ in range(ROUNDS):
        if time.monotonic() > give_up:
            break
        for name, timer in timers.items():
            print_sample(f"{name}.hit", "ns", undisturbed_nanoseconds_per_call(timer, calls[name]))
    for _ in range(PAUSES):
        for name in AFTER_A_PAUSE:
            time.sleep(PAUSE_SECONDS)
            print_sample(f"{name}.after_pause", "µs", timers[name].timeit(1) / 1e3)
    if request_count() != requests_before:
        sys.exit("a call that was timed as a hit sent a request")


def measure_rebuilds() -> None:
    builders = {"python": clients.with_aztoken, "azure-identity": clients.with_azure_identity}
    for _ in range(REBUILDS):
        for name, build in builders.items():
            names = {"build": build, "scope": clients.SCOPE}
            timer = timeit.Timer("build().get_token(scope).token", globals=names)
            print_sample(f"{name}.anew", "µs", timer.timeit(REBUILDS) / REBUILDS * 1e6)


def measure_starts() -> None:
    libraries = {"python": "aztoken", "azure-identity": "azure-identity", "interpreter": "none"}
    for _ in range(STARTS):
        for name, library in libraries.items():
            _, milliseconds = first_line([sys.executable, clients.__file__, library], os.environ)
            print_sample(f"{name}.start", "ms", milliseconds)


if __name__ == "__main__":
    for number in range(VARIABLES - len(os.environ)):
        os.environ[f"SERVICE_{number}_PORT_443_TCP"] = f"tcp://127.0.0.1:{number}"
    measure_hits()
    measure_rebuilds()
    measure_starts()
