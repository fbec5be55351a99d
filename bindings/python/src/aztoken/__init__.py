"""Microsoft Entra ID access tokens, cached and refreshed in the background.

`Credential` works wherever the Azure SDK takes one. `aztoken.aio` has its twin for asyncio, and
`aztoken.requests` and `aztoken.httpx` sign the requests of those libraries.
"""

from typing import TYPE_CHECKING

from . import _fork
from ._client import Client, Stats
from ._cloud import Cloud, ResourceManager, cloud, clouds
from ._credential import Credential
from ._ids import ResourceId
from ._provider import get_bearer_token_provider
from ._tokens import AccessToken, AccessTokenInfo

if TYPE_CHECKING:
    from . import aio as aio
    from ._errors import (
        CancelledError,
        ConfigError,
        Error,
        ExpiredError,
        InteractionRequiredError,
        ProtocolError,
        RejectedError,
        TimeoutError,
        TooLargeError,
        UnavailableError,
    )
else:

    def __getattr__(name: str) -> object:
        # Importing asyncio or azure-core takes longer than getting a token.
        import importlib

        with _fork.importing:
            if name == "aio":
                return importlib.import_module(".aio", __name__)
            if name in __all__:
                return getattr(importlib.import_module("._errors", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "AccessToken",
    "AccessTokenInfo",
    "CancelledError",
    "Client",
    "Cloud",
    "ConfigError",
    "Credential",
    "Error",
    "ExpiredError",
    "InteractionRequiredError",
    "ProtocolError",
    "RejectedError",
    "ResourceId",
    "ResourceManager",
    "Stats",
    "TimeoutError",
    "TooLargeError",
    "UnavailableError",
    "cloud",
    "clouds",
    "get_bearer_token_provider",
]
