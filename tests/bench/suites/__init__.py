"""One module for each suite, with its `MEASUREMENTS`, its `TARGETS` and a function `suite`."""

import importlib
import pkgutil
from collections.abc import Sequence

from harness.suite import BenchError, Profile, Suite

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def select(names: Sequence[str], profile: Profile) -> list[Suite]:
    """Return the named suites, and the others whose measurements their targets use."""
    for name in names:
        if name not in NAMES:
            raise BenchError(f"there is no suite {name!r}; choose from {', '.join(NAMES)}")
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in NAMES}
    owners = {key: name for name, module in modules.items() for key in module.MEASUREMENTS}
    chosen = list(dict.fromkeys(names))
    # The list grows as it is walked, so what an added suite needs is added too.
    for name in chosen:
        for target in modules[name].TARGETS:
            for key in filter(None, (target.measurement, target.over)):
                if owners[key] not in chosen:
                    chosen.append(owners[key])
    return [modules[name].suite(profile) for name in chosen]
