"""One module for each suite, with a function `suite` that describes it."""

import importlib
import pkgutil

from harness.suite import Suite


def discover() -> list[Suite]:
    modules = pkgutil.iter_modules(__path__, prefix=f"{__name__}.")
    return [importlib.import_module(module.name).suite() for module in modules]
