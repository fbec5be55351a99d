"""The samples that programs print, and their statistics."""

import json
import math
import statistics
from collections import defaultdict

from harness.suite import BenchError


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    is_one_thing = value == 1 and unit not in ("ns", "µs", "ms", "s")
    return f"{number(value)} {unit.removesuffix('s') if is_one_thing else unit}"


class Samples:
    """Every sample of a run, by the name of its measurement."""

    def __init__(self) -> None:
        self._values: dict[str, list[float]] = defaultdict(list)
        self._units: dict[str, str] = {}

    def add(self, line: str) -> None:
        try:
            sample = json.loads(line)
            name, unit, value = str(sample["name"]), str(sample["unit"]), float(sample["value"])
        except (ValueError, KeyError, TypeError) as error:
            raise BenchError(f"expected JSON with name, unit and value, got {line!r}") from error
        if not math.isfinite(value):
            raise BenchError(f"{name} has the value {value}")
        if self._units.setdefault(name, unit) != unit:
            raise BenchError(f"{name} is in both {self._units[name]} and {unit}")
        self._values[name].append(value)

    def unit(self, name: str) -> str:
        self._require(name)
        return self._units[name]

    def median(self, name: str) -> float:
        return statistics.median(self._require(name))

    def shown(self, name: str) -> str:
        return quantity(self.median(name), self.unit(name))

    def middle_half(self, name: str) -> tuple[float, float]:
        values = sorted(self._require(name))
        return values[len(values) // 4], values[-1 - len(values) // 4]

    def ratio(self, name: str, over: str) -> float:
        if self.unit(name) != self.unit(over):
            raise BenchError(f"{name} and {over} have different units")
        if self.median(over) == 0:
            raise BenchError(f"cannot divide by {over}, which measured 0")
        return self.median(name) / self.median(over)

    def _require(self, name: str) -> list[float]:
        if name not in self._values:
            raise BenchError(f"no program printed a sample of {name}")
        return self._values[name]
