"""Breaks the product in a copy, one small change at a time, and fails unless each is caught.

usage: mutants.py TARGET_DIR [WORD...]   runs the mutants whose names hold a word, or all
       mutants.py --check                only checks that each change still applies
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
ENGINE = "ffi/host/src/engine"
SCHEDULE = "core/src/schedule.rs"


class Check(NamedTuple):
    arguments: list[str]
    # Only this counts as caught, so that a mutant which does not compile is not.
    verdict: str


SIMULATION = Check(["--test", "simulation"], r'Seed \d+ broke "[^"]+"')
SHUTTLE = Check(
    ["--features", "shuttle", "--test", "interleavings"], r"(?<=test )\w+ \.\.\. FAILED"
)


class Mutant(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    check: Check = SIMULATION

    def applied_to(self, source: str) -> str:
        if source.count(self.old) != 1:
            sys.exit(f'"{self.name}": {self.file} must hold this once; update it:\n{self.old}')
        return source.replace(self.old, self.new)


MUTANTS = [
    Mutant(
        "rule 1: deadlines follow the wall clock",
        "ffi/host/src/clock.rs",
        "clock.uptime().as_millis()",
        "clock.wall().duration_since(UNIX_EPOCH).unwrap().as_millis()",
    ),
    Mutant(
        "rule 1: a waiter ignores a step back of the uptime",
        "ffi/host/src/future.rs",
        "place.engine.uptime_in(self.epoch)",
        "Some(place.engine.uptime())",
    ),
    Mutant(
        "rule 2: life counts from the reply",
        "core/src/flow/success.rs",
        "self.progress.asked.uptime();",
        "self.now.uptime();",
    ),
    Mutant(
        "rule 2: the longest expiry counts",
        "core/src/reply.rs",
        ".chain(other).min()",
        ".chain(other).max()",
    ),
    Mutant(
        "rule 3: a token is served until it expires",
        "core/src/lifetime.rs",
        "!now.has_reached(self.serve_until)",
        "!now.has_reached(self.expires_at)",
    ),
    Mutant(
        "rule 4: a failed refresh drops the token",
        SCHEDULE,
        "self.claims_failed = had_claims",
        "self.token = None; self.claims_failed = had_claims",
    ),
    Mutant(
        "rule 4: keep_warm goes on after a rejection",
        SCHEDULE,
        "self.fetching.is_none() && !self.rejected",
        "self.fetching.is_none()",
    ),
    Mutant(
        "rule 5: each caller fetches",
        SCHEDULE,
        "=> Decision::Join",
        "=> Decision::Fetch",
    ),
    Mutant(
        "rule 6: Retry-After is ignored between fetches",
        SCHEDULE,
        ".max(asked)",
        "",
    ),
    Mutant(
        "rule 6: the back-off grows to five minutes",
        SCHEDULE,
        "LONGEST_BACKOFF_MILLIS: u32 = 30_000",
        "LONGEST_BACKOFF_MILLIS: u32 = 300_000",
    ),
    Mutant(
        "rule 7: a token that is not a bearer token is taken",
        "core/src/reply.rs",
        ".filter(|_| bearer)",
        "",
    ),
    Mutant(
        "rule 7: invalidate acts every time",
        SCHEDULE,
        " && now.has_reached(self.invalidate_at)",
        "",
    ),
    Mutant(
        "rule 7: a future that is polled late forgets its claims",
        "ffi/host/src/future.rs",
        "claims: request.claims.clone()",
        "claims: None",
    ),
    Mutant(
        "rule 8: the key leaves out the secret",
        "ffi/host/src/plan/values.rs",
        "let neutral = [",
        "let neutral = [Name::ClientSecret,",
    ),
    Mutant(
        "rule 8: a hit ignores the tenant",
        "ffi/host/src/credential.rs",
        "self.hit(&request.scopes, tenant,",
        "self.hit(&request.scopes, None,",
    ),
    Mutant(
        "race: the table is unlocked between deciding on a fetch and recording it",
        f"{ENGINE}/mod.rs",
        "entry.schedule.start(ask.claims_id);",
        "entry.schedule.start(ask.claims_id); drop(table); let mut table = self.table.write();",
        SHUTTLE,
    ),
    Mutant(
        "race: a waiter unlocks between finding no outcome and leaving its waker",
        f"{ENGINE}/fetch.rs",
        "let number = *self.number",
        "drop(state); let mut state = lock(&self.fetch.0); let number = *self.number",
        SHUTTLE,
    ),
    Mutant(
        "race: the table's version changes before its bucket",
        f"{ENGINE}/table.rs",
        "bucket.store(Arc::new(new));",
        "self.version.store(new_version(), Ordering::Release); return bucket.store(Arc::new(new));",
        SHUTTLE,
    ),
]


def copy_sources(copy: Path) -> None:
    """The files get new times, so that cargo keeps nothing of an earlier mutant."""
    shutil.rmtree(copy, ignore_errors=True)
    for directory in ["core", "ffi/keys", "ffi/host/src", "tests/sim"]:
        ignore = shutil.ignore_patterns("target")
        shutil.copytree(
            ROOT / directory, copy / directory, ignore=ignore, copy_function=shutil.copy
        )
    shutil.copy(ROOT / "Cargo.toml", copy)


def is_caught(mutant: Mutant, copy: Path, target: Path) -> bool:
    source = (ROOT / mutant.file).read_text()
    (copy / mutant.file).write_text(mutant.applied_to(source))
    command = ["cargo", "test", "--locked", "--target-dir", str(target), *mutant.check.arguments]
    run = subprocess.run(
        command, cwd=copy / "tests/sim", capture_output=True, text=True, check=False
    )
    (copy / mutant.file).write_text(source)
    verdicts = re.findall(mutant.check.verdict, run.stdout + run.stderr)
    print(mutant.name, *(verdicts or ["NOT CAUGHT", run.stderr[-2000:]]), sep="\n    ", flush=True)
    return bool(verdicts)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for mutant in MUTANTS:
        mutant.applied_to((ROOT / mutant.file).read_text())
    if sys.argv[1] == "--check":
        print(f"All {len(MUTANTS)} mutants apply.")
        return
    target, words = Path(sys.argv[1]).resolve(), sys.argv[2:] or [""]
    chosen = [mutant for mutant in MUTANTS if any(word in mutant.name for word in words)]
    copy_sources(target / "mutant")
    caught = sum(is_caught(mutant, target / "mutant", target) for mutant in chosen)
    print(f"{caught} of {len(chosen)} mutants were caught.")
    sys.exit(0 if 0 < caught == len(chosen) else 1)


if __name__ == "__main__":
    main()
