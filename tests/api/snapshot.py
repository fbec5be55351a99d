"""Compares the public API of each language with its snapshot, or writes the snapshots.

A line is one promise: whatever breaks a user removes or changes a line, and growth only adds some.
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from readers import c, command, go, python, rust

SNAPSHOTS = Path("tests/api")


def read_all(target: Path) -> dict[str, Iterable[str]]:
    parts = [target / f"doc/aztoken_{name}.json" for name in ("settings", "engine", "access")]
    return {
        "rust-core": rust.read(target / "doc/aztoken_core.json", Path("core/Cargo.toml")),
        "rust": rust.read(target / "doc/aztoken.json", Path("ffi/host/Cargo.toml"), parts),
        "c": c.read(Path("bindings/c/include/aztoken.h"), structs_grow=False),
        "c-bare": c.read(Path("bindings/c/include/aztoken_bare.h"), structs_grow=True),
        "python": python.read("aztoken"),
        "go": go.read(Path("bindings/go")),
        "command": command.read(target / "debug/aztoken"),
    }


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="cargo's target directory")
    parser.add_argument("--write", action="store_true", help="rewrite the snapshots")
    arguments = parser.parse_args()

    broken = added = total = 0
    for name, lines in read_all(arguments.target).items():
        path = SNAPSHOTS / f"{name}.txt"
        now, before = set(lines), set(path.read_text().splitlines() if path.exists() else ())
        for line in sorted(now ^ before):
            print(f"{path}: {'added' if line in now else 'BREAK'}: {line}")
        broken, added, total = (
            broken + len(before - now),
            added + len(now - before),
            total + len(now),
        )
        if arguments.write:
            path.write_text("".join(f"{line}\n" for line in sorted(now)))

    if broken and not arguments.write:
        return f"The public API is broken: {broken} removed or changed. Restore what was released."
    if added and not arguments.write:
        return f"The public API has grown: {added} added. If it is meant to last, run 'make api'."
    print(f"The snapshots hold the {total} items of the public API.")
    return None


if __name__ == "__main__":
    sys.exit(main())
