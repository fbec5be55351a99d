"""Makes errors without importing their classes beforehand, since those import azure-core."""

from __future__ import annotations

from types import TracebackType
from typing import TYPE_CHECKING

from ._fork import importing
from ._native import Failure

if TYPE_CHECKING:
    from ._errors import ConfigError


def config_error(message: str, hint: str) -> ConfigError:
    with importing:
        from ._errors import ConfigError

    return ConfigError(message, hint)


class _Translating:
    """In its block, the library's failure becomes the public error of its kind."""

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, failure: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(failure, Failure):
            with importing:
                from ._errors import from_facts

            raise from_facts(vars(failure)["facts"]) from None


translating = _Translating()
