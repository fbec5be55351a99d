"""The results as Markdown, aligned so as to read in a terminal too."""

import os
import platform
import re
from pathlib import Path

from harness.samples import Samples
from harness.suite import BenchError, Suite, Target

START = "<!-- {} results: written by `make -C tests/bench docs` -->"
END = "<!-- end of {} results -->"


def render(suite: Suite, samples: Samples) -> str:
    targets = [target_row(target, samples) for target in suite.targets]
    measurements = [
        _measurement_row(name, label, samples) for name, label in suite.measurements.items()
    ]
    versions = f", with {', '.join(suite.versions)}" if suite.versions else ""
    load = os.getloadavg()[1]
    return "\n\n".join(
        [
            _table(["Comparison", "Result", "Target", "Verdict"], targets),
            _table(["Measurement", "Median", "Middle half"], measurements),
            f"Measured on {_machine()}{versions}. The load average was {load:.1f}.",
        ]
    )


def replace_results(page: str, suite_name: str, results: str) -> str:
    start, end = START.format(suite_name), END.format(suite_name)
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise BenchError(f"the page needs the line {start} and then the line {end}")
    return f"{before}{start}\n\n{results}\n\n{end}{after}"


def target_row(target: Target, samples: Samples) -> list[str]:
    if target.over is None:
        result = samples.median(target.measurement)
        shown = _number(result)
    else:
        result = samples.ratio(target.measurement, target.over)
        shown = f"{result:.2f}"
    verdict = "met" if target.is_met_by(result) else "missed"
    return [target.label, shown, f"{target.bound} {target.limit:g}", verdict]


def _measurement_row(name: str, label: str, samples: Samples) -> list[str]:
    low, high = samples.middle_half(name)
    median = f"{_number(samples.median(name))} {samples.unit(name)}"
    return [label, median, f"{_number(low)} to {_number(high)}"]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    lines = (" | ".join(map(str.ljust, row, widths)) for row in [header, rule, *rows])
    return "\n".join(f"| {line} |" for line in lines)


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    model = re.search(r"^model name\s*: (.+)$", cpuinfo, re.MULTILINE)
    virtual = "virtual " if " hypervisor" in cpuinfo else ""
    cpus = f"{len(os.sched_getaffinity(0))} {virtual}CPUs"
    kernel = ".".join(platform.release().split(".")[:2])
    return f"{cpus} ({model[1] + ', ' if model else ''}{platform.machine()}) under Linux {kernel}"
