"""Prints what the Go module adds to a program: to its size, its start and its cold build."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from programs.support import app_variables, first_line, print_sample

ROUNDS = 50


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, **app_variables(), "CGO_ENABLED": "0"}
        environment["GOCACHE"] = f"{folder}/cache"

        def build(tag: str) -> Path:
            program = Path(folder, tag)
            flags = ["-buildvcs=false", "-ldflags=-s -w", f"-tags={tag}", f"-o={program}"]
            command = ["go", "build", "-C", "tests/bench/go", *flags, "./cost"]
            subprocess.run(command, env=environment, check=True)
            return program

        # The first build fills the empty cache with the standard library.
        without = build("without_aztoken")
        began = time.monotonic()
        with_it = build("with_aztoken")
        print_sample("go.added_build", "s", time.monotonic() - began)
        print_sample("go.added_size", "bytes", with_it.stat().st_size - without.stat().st_size)
        for _ in range(ROUNDS):
            base, ours = (first_line([str(it)], environment)[1] for it in (without, with_it))
            print_sample("go.added_start", "ms", ours - base)


if __name__ == "__main__":
    main()
