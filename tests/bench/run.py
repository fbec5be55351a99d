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


def build(chosen: list[Suite]) -> None:
    for command in [emulator.BUILD, *(step for suite in chosen for step in suite.build)]:
        subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)


def measure(chosen: list[Suite], passes: int) -> Samples:
    samples = Samples()
    for number in range(1, passes + 1):
        for suite in chosen:
            print(f"Pass {number} of {passes}: {suite.name}", file=sys.stderr)
            for program in [*suite.programs, *(suite.slow_programs if number == passes else [])]:
                with emulator.running() as environment:
                    output = subprocess.check_output(
                        program, cwd=ROOT, env=environment, text=True, timeout=600
                    )
                for line in output.splitlines():
                    samples.add(line)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites.NAMES)}; default: all")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write-docs", action="store_true", help=f"also update {DOCS.name}")
    mode.add_argument("--debug", action="store_true", help="try one pass with the debug builds")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = suites.select(options.suites or suites.NAMES, "debug" if options.debug else "release")

    if not options.isolated:
        unshare = isolation.find_command()
        build(chosen)
        isolation.replace_process([*unshare, sys.executable, *sys.argv, "--isolated"])

    isolation.enable_loopback_alone()
    samples = measure(chosen, 1 if options.debug else PASSES)
    results = {suite.name: report.render(suite, samples) for suite in chosen}
    print("\n\n".join(results.values()))
    if options.write_docs:
        page = DOCS.read_text(encoding="utf-8")
        for name, tables in results.items():
            page = report.replace_results(page, name, tables)
        DOCS.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"bench: {error}")
