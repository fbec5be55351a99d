"""Run the benchmarks against the emulator and print each result beside its target."""

import argparse
import subprocess
import sys

import suites
from harness import emulator, isolation, report
from harness.samples import Samples
from harness.suite import ROOT, BenchError, Suite

DOCS = ROOT / "docs/performance.md"
# Programs take turns, so that a slow minute or a lucky memory layout favours none of them.
PASSES = 3


def build(all_suites: list[Suite]) -> None:
    for command in [emulator.BUILD, *(step for suite in all_suites for step in suite.build)]:
        subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)


def measure(all_suites: list[Suite]) -> Samples:
    samples = Samples()
    for number in range(1, PASSES + 1):
        for suite in all_suites:
            print(f"Pass {number} of {PASSES}: {suite.name}", file=sys.stderr)
            with emulator.running() as environment:
                output = subprocess.check_output(
                    suite.program, cwd=ROOT, env=environment, text=True, timeout=600
                )
            for line in output.splitlines():
                samples.add(line)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help=f"also update {DOCS.name}")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    all_suites = suites.discover()

    if not options.isolated:
        unshare = isolation.find_command()
        build(all_suites)
        isolation.replace_process([*unshare, sys.executable, *sys.argv, "--isolated"])

    isolation.enable_loopback_alone()
    results = report.render(all_suites, measure(all_suites))
    print(results)
    if options.write_docs:
        page = report.replace_results(DOCS.read_text(encoding="utf-8"), results)
        DOCS.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"bench: {error}")
