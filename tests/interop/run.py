"""Run pytest, with these arguments, in a network namespace that holds only loopback."""

import sys

from harness import isolation
from harness.suite import BenchError

if __name__ == "__main__":
    try:
        unshare = isolation.find_command()
    except BenchError as error:
        sys.exit(f"interop: {error}")
    isolation.replace_process([*unshare, sys.executable, "-m", "pytest", *sys.argv[1:]])
